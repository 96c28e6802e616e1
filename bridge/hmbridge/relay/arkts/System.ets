// System mode: the relay is an app of its own and connects to agents just as Xiaoyi does, over binder.

import { agentManager, common } from '@kit.AbilityKit';
import { AbilityName, Agent, Kind, log, now, wantFor } from './Link';
import { Connection, Driver, Relay } from './Relay';

// The platform lets one app be connected to this many agents.
const QUOTA = 5;

/** The ability must be in the foreground: the platform refuses to connect an app that is not. */
export function runSystem(context: common.UIAbilityContext): void {
  new System(context).relay.start();
}

class Remote implements Connection, common.AgentExtensionConnectCallback {
  private readonly system: System;
  private readonly key: string;
  private proxy: common.AgentProxy | undefined = undefined;
  private announced: boolean = false;
  private leaving: boolean = false;
  private ended: boolean = false;
  usedAt: number = now();

  constructor(system: System, key: string) {
    this.system = system;
    this.key = key;
  }

  async open(agent: Agent): Promise<void> {
    this.proxy = await agentManager.connectAgentExtensionAbility(wantFor(agent), agent.id, this);
    this.announce();
  }

  sendData(data: string): void {
    this.proxy?.sendData(data);
    this.usedAt = now();
  }

  authorize(data: string): void {
    this.proxy?.authorize(data);
    this.usedAt = now();
  }

  async close(): Promise<void> {
    this.leaving = true;
    if (this.proxy !== undefined) {
      // It fails if the agent's process has just died, which disconnects us as well.
      await agentManager.disconnectAgentExtensionAbility(this.proxy).catch(() => {});
    }
    this.onDisconnect();
  }

  onData(data: string): void {
    this.report(now(), Kind.FRAME, data);
  }

  onAuth(handshakeData: string): void {
    this.report(now(), Kind.AUTH_REPLY, handshakeData);
  }

  onDisconnect(): void {
    if (!this.ended) {
      this.ended = true;
      this.system.remotes.delete(this);
      this.system.relay.disconnected(this.key, this.leaving ? 'host' : 'agent');
    }
  }

  private report(time: number, kind: Kind, data: string): void {
    this.usedAt = time;
    // What an agent sends from onConnect can arrive before the connect call has returned.
    this.announce();
    this.system.relay.emit(time, kind, this.key, data);
  }

  private announce(): void {
    if (!this.announced && !this.ended) {
      this.announced = true;
      this.system.remotes.add(this);
      this.system.relay.connected(this.key, this);
    }
  }
}

class System implements Driver {
  readonly relay: Relay = new Relay('system', this);
  readonly remotes: Set<Remote> = new Set();
  private readonly context: common.UIAbilityContext;

  constructor(context: common.UIAbilityContext) {
    this.context = context;
  }

  announce(line: string): void {
    log(line);
  }

  abilities(): AbilityName[] {
    return [];
  }

  xiaoyi(): string[] {
    return [];
  }

  async connect(key: string, agent: Agent): Promise<void> {
    if (this.remotes.size >= QUOTA) {
      const idlestFirst = Array.from(this.remotes).sort((a: Remote, b: Remote) => a.usedAt - b.usedAt);
      await idlestFirst[0].close();
    }
    await new Remote(this, key).open(agent);
  }

  end(): void {
    // The whole process: if it were cached, the next launch would start a second relay beside this one.
    this.context.getApplicationContext().killAllProcesses();
  }
}
