// Hosted mode: the relay runs in the app's test process, where it makes each agent and calls it as the platform would.

import { AgentExtensionAbility, application, bundleManager, common, Want } from '@kit.AbilityKit';
import { abilityDelegatorRegistry } from '@kit.TestKit';
import { attempt, catchCrashes, describe } from './Crashes';
import { HostProxy } from './HostProxy';
import { AbilityName, Agent, Code, CodedError, Kind, nextTurn, now, wantFor } from './Link';
import { Connection, Driver, Relay } from './Relay';

export interface HostedAgent {
  module: string;
  ability: string;
  make: () => AgentExtensionAbility;
}

/** `setup` is the app's own preparation. It is awaited before any agent is made. */
export function runHosted(agents: HostedAgent[], setup: (context: common.Context) => Promise<void>): void {
  new Hosted(agents).start(setup);
}

/** As much of an extension's context as a test process can make. */
async function contextFor(app: common.Context, agent: Agent): Promise<common.AgentExtensionContext> {
  const context = await application.createModuleContext(app, agent.module) as common.AgentExtensionContext;
  const bundle = await bundleManager.getBundleInfoForSelf(bundleManager.BundleFlag.GET_BUNDLE_INFO_WITH_HAP_MODULE |
    bundleManager.BundleFlag.GET_BUNDLE_INFO_WITH_EXTENSION_ABILITY |
    bundleManager.BundleFlag.GET_BUNDLE_INFO_WITH_METADATA);
  const hap = bundle.hapModulesInfo.find((info) => info.name === agent.module);
  const extension = hap?.extensionAbilitiesInfo.find((info) => info.name === agent.ability);
  if (hap !== undefined && extension !== undefined) {
    context.currentHapModuleInfo = hap;
    context.extensionAbilityInfo = extension;
  }
  context.agentCard = agent.card;
  return context;
}

/** One agent object, from its constructor to onDestroy. It serves a single connection. */
class Instance implements Connection {
  private readonly hosted: Hosted;
  private readonly key: string;
  private readonly want: Want;
  private readonly proxy: HostProxy;
  private ability: AgentExtensionAbility | undefined = undefined;
  private crashed: boolean = false;

  constructor(hosted: Hosted, key: string, want: Want) {
    this.hosted = hosted;
    this.key = key;
    this.want = want;
    this.proxy = new HostProxy(hosted.relay, key, () => this.crashed);
  }

  async open(make: () => AgentExtensionAbility, context: common.AgentExtensionContext): Promise<void> {
    this.hosted.relay.emit(now(), Kind.CREATED, this.key);
    this.call(() => {
      this.ability = make();
      this.ability.context = context;
      this.ability.onCreate(this.want);
    });
    await nextTurn();
    this.call(() => {
      this.hosted.relay.connected(this.key, this);
      this.ability?.onConnect(this.want, this.proxy);
    });
  }

  sendData(data: string): void {
    this.call(() => this.ability?.onData(this.proxy, data));
  }

  authorize(data: string): void {
    // The platform's base class declares onAuth but does not define it.
    this.call(() => this.ability?.onAuth?.(this.proxy, data));
  }

  async close(): Promise<void> {
    this.proxy.alive = false;
    this.call(() => this.ability?.onDisconnect(this.want, this.proxy));
    await nextTurn();
    this.call(() => this.ability?.onDestroy());
    this.hosted.relay.disconnected(this.key, 'host');
  }

  /** On a phone its process would be gone, so it gets no more calls, and its leftover timers are not heard. */
  abandon(): void {
    this.crashed = true;
    this.proxy.alive = false;
    this.hosted.relay.disconnected(this.key, 'host');
  }

  private call(action: () => void): void {
    if (!this.crashed) {
      attempt(this.hosted.relay, this.key, action, (error: Error) => this.hosted.onCrash(error));
    }
  }
}

class Hosted implements Driver {
  readonly relay: Relay = new Relay('hosted', this);
  private readonly agents: HostedAgent[];
  private readonly delegator: abilityDelegatorRegistry.AbilityDelegator =
    abilityDelegatorRegistry.getAbilityDelegator();
  // The newest instance of each agent, connected or not.
  private readonly instances: Map<string, Instance> = new Map();
  private setupFailure: string = '';

  constructor(agents: HostedAgent[]) {
    this.agents = agents;
  }

  async start(setup: (context: common.Context) => Promise<void>): Promise<void> {
    catchCrashes((error: Error) => this.onCrash(error));
    try {
      await setup(this.delegator.getAppContext());
    } catch (error) {
      this.setupFailure = describe(error as Error);
    }
    this.relay.start();
  }

  announce(line: string, again: boolean): void {
    if (!again) {
      this.delegator.printSync(line);
    }
  }

  abilities(): AbilityName[] {
    return this.agents.map((agent: HostedAgent): AbilityName => ({ module: agent.module, ability: agent.ability }));
  }

  xiaoyi(): string[] {
    return [];
  }

  async connect(key: string, agent: Agent): Promise<void> {
    if (this.setupFailure !== '') {
      throw new CodedError(Code.SETUP_FAILED, this.setupFailure);
    }
    const known = this.agents.find((each) => each.module === agent.module && each.ability === agent.ability);
    if (known === undefined) {
      throw new CodedError(Code.UNKNOWN_AGENT, `The test package does not hold ${agent.module}/${agent.ability}.`);
    }
    const context = await contextFor(this.delegator.getAppContext(), agent);
    const instance = new Instance(this, key, wantFor(agent));
    this.instances.set(key, instance);
    await instance.open(known.make, context);
  }

  end(): void {
    this.delegator.finishTest('The hmbridge relay has ended.', 0);
  }

  onCrash(error: Error): void {
    const time = now();
    const suspect = this.relay.suspect();
    this.relay.emit(time, Kind.CRASH, suspect, describe(error));
    this.instances.forEach((instance: Instance, key: string) => {
      if (suspect === '' || suspect === key) {
        instance.abandon();
      }
    });
  }
}
