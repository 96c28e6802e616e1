// Lets in one host at a time. Any app on the phone can reach the port, so the host must show a token,
// which leaves the phone only through hdc and opens a single connection.

import { process } from '@kit.ArkTS';
import { cryptoFramework } from '@kit.CryptoArchitectureKit';
import { socket } from '@kit.NetworkKit';
import { LINK_VERSION, MARKER } from './Link';
import { SocketOwner, WebSocket } from './WebSocket';

// Time is counted in ticks, not read from the clock, so that a frozen or blocked process does not blame its host.
const TICK_MS = 2000;
const PATIENCE_TICKS = 30;
const STRANGER_TICKS = 3;
const MAX_STRANGERS = 32;

export interface ListenerOwner {
  announce(line: string, again: boolean): void;
  pull(): string[];
  onHost(): void;
  onMessage(text: string): void;
  onHostGone(): void;
  onAbandoned(): void;
}

function randomToken(): string {
  const bytes = cryptoFramework.createRandom().generateRandomSync(16).data;
  return Array.from(bytes).map((value: number) => value.toString(16).padStart(2, '0')).join('');
}

export class Listener implements SocketOwner {
  private readonly mode: string;
  private readonly owner: ListenerOwner;
  private readonly server: socket.TCPSocketServer = socket.constructTCPSocketServerInstance();
  // Clients that have shown no token yet, oldest first, with the tick at which each came.
  private readonly strangers: Map<WebSocket, number> = new Map();
  private port: number = 0;
  private token: string = '';
  private failure: string = '';
  private ticks: number = 0;
  private heardAt: number = 0;
  host: WebSocket | undefined = undefined;

  constructor(mode: string, owner: ListenerOwner) {
    this.mode = mode;
    this.owner = owner;
    setInterval(() => this.tick(), TICK_MS);
  }

  async listen(): Promise<void> {
    try {
      await this.server.listen({ address: '127.0.0.1', port: 0, family: 1 });
      await this.server.setExtraOptions({ TCPNoDelay: true });
      this.server.on('connect', (connection: socket.TCPSocketConnection) => this.accept(connection));
      this.port = (await this.server.getLocalAddress()).port ?? 0;
    } catch (error) {
      this.failure = `cannot listen on 127.0.0.1: ${error.message} (${error.code}). ` +
        'Check that the package requests ohos.permission.INTERNET.';
    }
    this.invite();
  }

  invite(): void {
    this.token = randomToken();
    this.owner.announce(this.announcement(), false);
  }

  admit(client: WebSocket, token: string): boolean {
    if (this.token === '' || token !== this.token) {
      return false;
    }
    this.token = '';
    this.strangers.delete(client);
    this.host = client;
    this.onBytes();
    this.owner.onHost();
    return true;
  }

  pull(): string[] {
    return this.owner.pull();
  }

  onBytes(): void {
    this.heardAt = this.ticks;
  }

  onMessage(text: string): void {
    this.owner.onMessage(text);
  }

  onClose(client: WebSocket): void {
    this.strangers.delete(client);
    if (client === this.host) {
      this.host = undefined;
      this.heardAt = this.ticks;
      this.owner.onHostGone();
    }
  }

  private announcement(): string {
    return this.failure !== '' ? `${MARKER} error=${this.failure}` :
      `${MARKER} link=${LINK_VERSION} mode=${this.mode} pid=${process.pid} port=${this.port} token=${this.token}`;
  }

  private accept(connection: socket.TCPSocketConnection): void {
    // The oldest goes, not the newest: idle strangers must not lock the host out.
    if (this.strangers.size >= MAX_STRANGERS) {
      Array.from(this.strangers.keys())[0].close();
    }
    this.strangers.set(new WebSocket(connection, this), this.ticks);
  }

  private tick(): void {
    this.ticks++;
    this.strangers.forEach((cameAt: number, stranger: WebSocket) => {
      if (this.ticks - cameAt > STRANGER_TICKS) {
        stranger.close();
      }
    });
    if (this.token !== '') {
      this.owner.announce(this.announcement(), true);
    }
    if (this.ticks - this.heardAt <= PATIENCE_TICKS) {
      return;
    }
    if (this.host === undefined) {
      this.owner.onAbandoned();
    } else {
      this.host.close();
    }
  }
}
