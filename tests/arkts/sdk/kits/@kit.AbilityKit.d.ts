import { window } from '@kit.ArkUI';

export class Want {
  bundleName?: string;
  moduleName?: string;
  abilityName?: string;
  parameters?: Record<string, Object>;
}

export namespace common {
  class Context {
    applicationInfo: { uid: number };
    resourceManager: { getRawFileContentSync(path: string): Uint8Array };
    getApplicationContext(): ApplicationContext;
  }
  class ApplicationContext extends Context {
    killAllProcesses(): Promise<void>;
  }
  class UIAbilityContext extends Context {}
  class AgentExtensionContext extends Context {
    agentCard: AgentCard;
    currentHapModuleInfo: bundleManager.HapModuleInfo;
    extensionAbilityInfo: bundleManager.ExtensionAbilityInfo;
  }
  interface AgentAppInfo {
    bundleName: string;
    moduleName: string;
    abilityName: string;
  }
  interface AgentCard {
    agentId: string;
    name: string;
    version: string;
    appInfo: AgentAppInfo;
  }
  interface AgentHostProxy {
    sendData(data: string): void;
    authorize(handshakeData: string): void;
  }
  interface AgentProxy extends AgentHostProxy {}
  interface AgentExtensionConnectCallback {
    onData(data: string): void;
    onAuth(handshakeData: string): void;
    onDisconnect(): void;
  }
}

export class AgentExtensionAbility {
  context: common.AgentExtensionContext;
  onCreate(want: Want): void;
  onConnect(want: Want, proxy: common.AgentHostProxy): void;
  onData(proxy: common.AgentHostProxy, data: string): void;
  onAuth(proxy: common.AgentHostProxy, handshakeData: string): void;
  onDisconnect(want: Want, proxy: common.AgentHostProxy): void;
  onDestroy(): void;
}

export class UIAbility {
  context: common.UIAbilityContext;
  onCreate(want: Want): void;
  onWindowStageCreate(stage: window.WindowStage): void;
  onForeground(): void;
}

export class UIExtensionContentSession {
  loadContent(path: string, storage?: LocalStorage): void;
}

export class AgentUIExtensionAbility {
  onSessionCreate(want: Want, session: UIExtensionContentSession): void;
}

export namespace agentManager {
  function connectAgentExtensionAbility(
    want: Want,
    agentId: string,
    callback: common.AgentExtensionConnectCallback
  ): Promise<common.AgentProxy>;
  function disconnectAgentExtensionAbility(proxy: common.AgentProxy): Promise<void>;
}

export namespace application {
  function createModuleContext(context: common.Context, module: string): Promise<common.Context>;
}

export namespace bundleManager {
  enum BundleFlag {
    GET_BUNDLE_INFO_WITH_HAP_MODULE = 0x2,
    GET_BUNDLE_INFO_WITH_EXTENSION_ABILITY = 0x8,
    GET_BUNDLE_INFO_WITH_METADATA = 0x20
  }
  interface ExtensionAbilityInfo {
    readonly name: string;
  }
  interface HapModuleInfo {
    readonly name: string;
    readonly extensionAbilitiesInfo: ExtensionAbilityInfo[];
  }
  interface BundleInfo {
    readonly hapModulesInfo: HapModuleInfo[];
  }
  function getBundleInfoForSelf(flags: number): Promise<BundleInfo>;
}

export namespace errorManager {
  class ErrorObserver {
    onUnhandledException(summary: string): void;
    onException?(error: Error): void;
  }
  function on(type: 'error', observer: ErrorObserver): number;
  function on(type: 'unhandledRejection', observer: (reason: Error) => void): void;
  function off(type: 'error', observerId: number, done: () => void): void;
}
