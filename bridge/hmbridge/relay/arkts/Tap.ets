// Extension mode, the platform's side: a generated subclass of the agent passes each of the platform's calls
// through a Tap, which reports it and then makes it. What reaches the agent, and what it throws, is unchanged.

import { common, Want } from '@kit.AbilityKit';
import { AgentHooks, Extension } from './Extension';
import { refusal } from './HostProxy';
import { AGENT_ID, Kind, now } from './Link';
import { Relay } from './Relay';
import { oncePerProcess } from './Shared';

class WatchedProxy implements common.AgentHostProxy {
  private readonly real: common.AgentHostProxy;
  private readonly relay: Relay;
  private readonly id: string;

  constructor(real: common.AgentHostProxy, relay: Relay, id: string) {
    this.real = real;
    this.relay = relay;
    this.id = id;
  }

  sendData(data: string): void {
    const time = now();
    this.pass(time, data, () => this.real.sendData(data));
    this.relay.emit(time, Kind.FRAME, this.id, data, true);
  }

  authorize(handshakeData: string): void {
    const time = now();
    this.pass(time, handshakeData, () => this.real.authorize(handshakeData));
    this.relay.emit(time, Kind.AUTH_REPLY, this.id, '', true);
  }

  private pass(time: number, data: string, send: () => void): void {
    try {
      send();
    } catch (error) {
      if (typeof data === 'string') {
        this.relay.emit(time, Kind.REFUSED, this.id, refusal(data), true);
      }
      throw error as Error;
    }
  }
}

export class Tap {
  private readonly hooks: AgentHooks;
  private readonly extension: Extension = oncePerProcess<Extension>('hmbridgeExtension', () => new Extension());
  // Agents compare proxies and use them as keys, so each of the platform's has one wrapper for good.
  private readonly wrappers: WeakMap<common.AgentHostProxy, WatchedProxy> = new WeakMap();
  private id: string = '';

  constructor(hooks: AgentHooks) {
    this.hooks = hooks;
  }

  onCreate(want: Want): void {
    this.id = `${want.parameters?.[AGENT_ID] ?? ''}`;
    this.extension.created(this.id, { module: want.moduleName ?? '', ability: want.abilityName ?? '' }, this.hooks);
    this.call(() => this.hooks.onCreate(want));
  }

  onConnect(want: Want, proxy: common.AgentHostProxy): void {
    this.extension.xiaoyiCame(this.id);
    this.report(Kind.CONNECTED, '');
    this.call(() => this.hooks.onConnect(want, this.wrap(proxy)));
  }

  onData(proxy: common.AgentHostProxy, data: string): void {
    this.report(Kind.REQUEST, data);
    this.call(() => this.hooks.onData(this.wrap(proxy), data));
  }

  onAuth(proxy: common.AgentHostProxy, data: string): void {
    this.report(Kind.AUTH_REQUEST, '');
    this.call(() => this.hooks.onAuth(this.wrap(proxy), data));
  }

  onDisconnect(want: Want, proxy: common.AgentHostProxy): void {
    this.report(Kind.DISCONNECTED, 'host');
    this.extension.xiaoyiLeft(this.id);
    this.call(() => this.hooks.onDisconnect(want, this.wrap(proxy)));
  }

  onDestroy(): void {
    this.extension.destroyed(this.id);
    this.call(() => this.hooks.onDestroy());
  }

  private report(kind: Kind, raw: string): void {
    this.extension.relay.emit(now(), kind, this.id, raw, true);
  }

  // No try: an error must reach the platform, and `running` then still names the agent that threw it.
  private call(action: () => void): void {
    this.extension.relay.running = this.id;
    action();
    this.extension.relay.running = '';
  }

  private wrap(proxy: common.AgentHostProxy): WatchedProxy {
    const wrapper = this.wrappers.get(proxy) ?? new WatchedProxy(proxy, this.extension.relay, this.id);
    this.wrappers.set(proxy, wrapper);
    return wrapper;
  }
}
