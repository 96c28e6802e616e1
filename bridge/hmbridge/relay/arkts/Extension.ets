// Extension mode, the host's side: drives the agents that the platform has started in this process,
// but only while Xiaoyi is away. A second connection could break the user's own.

import { common, Want } from '@kit.AbilityKit';
import { attempt, catchCrashes, describe, dieOf } from './Crashes';
import { HostProxy } from './HostProxy';
import { AbilityName, Agent, Code, CodedError, Kind, log, now, wantFor } from './Link';
import { Connection, Driver, Relay } from './Relay';

const XIAOYI_CONNECTED = 'Xiaoyi is connected to the app.';

/** The agent's own methods, as the generated subclass reaches them with `super`. */
export interface AgentHooks {
  onCreate: (want: Want) => void;
  onConnect: (want: Want, proxy: common.AgentHostProxy) => void;
  onData: (proxy: common.AgentHostProxy, data: string) => void;
  onAuth: (proxy: common.AgentHostProxy, data: string) => void;
  onDisconnect: (want: Want, proxy: common.AgentHostProxy) => void;
  onDestroy: () => void;
}

interface Started {
  name: AbilityName;
  hooks: AgentHooks;
}

class Driven implements Connection {
  readonly id: string;
  private readonly extension: Extension;
  private readonly key: string;
  private readonly hooks: AgentHooks;
  private readonly want: Want;
  private readonly proxy: HostProxy;
  private cutOff: boolean = false;

  constructor(extension: Extension, key: string, agent: Agent, hooks: AgentHooks) {
    this.id = agent.id;
    this.extension = extension;
    this.key = key;
    this.hooks = hooks;
    this.want = wantFor(agent);
    // Work that we started must not throw, and so end the process, in the middle of Xiaoyi's conversation.
    this.proxy = new HostProxy(extension.relay, key, () => this.cutOff || extension.xiaoyi().length > 0);
  }

  open(): void {
    this.extension.driven.set(this.key, this);
    this.extension.relay.connected(this.key, this);
    this.call(() => this.hooks.onConnect(this.want, this.proxy));
  }

  sendData(data: string): void {
    this.call(() => this.hooks.onData(this.proxy, data));
  }

  authorize(data: string): void {
    this.call(() => this.hooks.onAuth(this.proxy, data));
  }

  async close(): Promise<void> {
    this.hangUp();
  }

  /** Ends the connection although the host did not ask, so whatever the agent still sends is ignored. */
  cut(): void {
    this.cutOff = true;
    this.hangUp();
  }

  private hangUp(): void {
    if (this.proxy.alive) {
      this.proxy.alive = false;
      this.call(() => this.hooks.onDisconnect(this.want, this.proxy));
      this.extension.driven.delete(this.key);
      this.extension.relay.disconnected(this.key, 'host');
    }
  }

  private call(action: () => void): void {
    attempt(this.extension.relay, this.key, action, (error: Error) => this.extension.onDrivenCrash(error));
  }
}

export class Extension implements Driver {
  readonly relay: Relay = new Relay('extension', this);
  readonly driven: Map<string, Driven> = new Map();
  private readonly started: Map<string, Started> = new Map();
  // An agent's id for each of Xiaoyi's connections.
  private readonly visits: string[] = [];
  private readonly observerId: number = catchCrashes((error: Error) => this.onUncaught(error));
  // Whether the host was the last to connect. If not, a crash is the platform's to deal with.
  private ours: boolean = false;

  constructor() {
    this.relay.start();
  }

  created(id: string, name: AbilityName, hooks: AgentHooks): void {
    this.started.set(id, { name: name, hooks: hooks });
    // Xiaoyi may be the one who started it.
    this.ours = this.driven.size > 0;
  }

  destroyed(id: string): void {
    this.started.delete(id);
    this.interrupt(Code.NOT_RUNNING, `The platform has ended ${id}.`, (driven: Driven) => driven.id === id);
  }

  xiaoyiCame(id: string): void {
    this.interrupt(Code.XIAOYI_CONNECTED, XIAOYI_CONNECTED, () => true);
    this.visits.push(id);
    this.ours = false;
  }

  xiaoyiLeft(id: string): void {
    this.visits.splice(this.visits.indexOf(id), 1);
  }

  announce(line: string): void {
    log(line);
  }

  abilities(): AbilityName[] {
    return Array.from(this.started.values()).map((each: Started) => each.name);
  }

  xiaoyi(): string[] {
    return this.visits;
  }

  async connect(key: string, agent: Agent): Promise<void> {
    const started = this.started.get(agent.id);
    if (this.visits.length > 0) {
      throw new CodedError(Code.XIAOYI_CONNECTED, XIAOYI_CONNECTED);
    }
    if (started === undefined) {
      throw new CodedError(Code.NOT_RUNNING, `The platform has not started ${agent.id}.`);
    }
    this.ours = true;
    new Driven(this, key, agent, started.hooks).open();
  }

  end(): void {
    // The process is the platform's, and Xiaoyi may need it.
  }

  onDrivenCrash(error: Error): void {
    const time = now();
    const suspect = this.relay.suspect();
    this.relay.emit(time, Kind.CRASH, suspect, describe(error));
    this.driven.forEach((driven: Driven, key: string) => {
      if (suspect === '' || suspect === key) {
        driven.cut();
      }
    });
  }

  private onUncaught(error: Error): void {
    if (this.ours) {
      this.onDrivenCrash(error);
    } else {
      this.relay.emit(now(), Kind.CRASH, this.relay.suspect(), describe(error), true);
      this.relay.drain().then(() => dieOf(error, this.observerId));
    }
    this.relay.running = '';
  }

  private interrupt(code: Code, message: string, affects: (driven: Driven) => boolean): void {
    this.driven.forEach((driven: Driven, key: string) => {
      if (affects(driven)) {
        this.relay.fail(key, code, message);
        driven.cut();
      }
    });
  }
}
