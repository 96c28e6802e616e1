// The server's side of RFC 6455, as far as our host needs it: whole text messages, pings and closing.
// The platform's own WebSocket server strands messages that are sent close together, so it is of no use here.

import { util } from '@kit.ArkTS';
import { cryptoFramework } from '@kit.CryptoArchitectureKit';
import { socket } from '@kit.NetworkKit';
import { utf8 } from './Link';

const ACCEPT_GUID = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
const MAX_REQUEST_BYTES = 4096;
const MAX_MESSAGE_BYTES = 1 << 20;
const FINAL = 0x80;
const MASKED = 0x80;
const TEXT = FINAL | 0x1;
const CLOSE = FINAL | 0x8;
const PING = FINAL | 0x9;
const PONG = FINAL | 0xA;

export interface SocketOwner {
  /** Whether this token opens the link. If it does, the socket is the host's from then on. */
  admit(client: WebSocket, token: string): boolean;
  /** The next messages to send, or none. */
  pull(): string[];
  onBytes(): void;
  onMessage(text: string): void;
  onClose(client: WebSocket): void;
}

function headerValue(request: string, name: string): string {
  const line = request.split('\r\n').find((line: string) => line.toLowerCase().startsWith(`${name}:`));
  return line === undefined ? '' : line.slice(name.length + 1).trim();
}

function upgradeResponse(key: string): Uint8Array {
  const sha1 = cryptoFramework.createMd('SHA1');
  sha1.updateSync({ data: utf8(key + ACCEPT_GUID) });
  const accept = new util.Base64Helper().encodeToStringSync(sha1.digestSync().data);
  return utf8('HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n' +
    `Sec-WebSocket-Accept: ${accept}\r\n\r\n`);
}

function frameHeader(opcode: number, size: number): Uint8Array {
  if (size < 126) {
    return new Uint8Array([opcode, size]);
  }
  if (size < 0x10000) {
    return new Uint8Array([opcode, 126, size >> 8, size & 0xFF]);
  }
  return new Uint8Array([opcode, 127, 0, 0, 0, 0, size >> 24, (size >> 16) & 0xFF, (size >> 8) & 0xFF, size & 0xFF]);
}

function join(pieces: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((sum: number, piece: Uint8Array) => sum + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(piece, offset);
    offset += piece.length;
  }
  return whole;
}

export class WebSocket {
  // Held for as long as we live: the platform shuts a connection whose object is collected.
  private readonly connection: socket.TCPSocketConnection;
  private readonly owner: SocketOwner;
  private readonly decoder: util.TextDecoder = util.TextDecoder.create('utf-8');
  private chunks: Uint8Array[] = [];
  private received: number = 0;
  private awaited: number = 0;
  private unsent: Uint8Array[] = [];
  private admitted: boolean = false;
  private closing: boolean = false;
  private closed: boolean = false;
  writing: boolean = false;

  constructor(connection: socket.TCPSocketConnection, owner: SocketOwner) {
    this.connection = connection;
    this.owner = owner;
    connection.on('close', () => this.close());
    connection.on('error', () => this.close());
    connection.on('message', (info: socket.SocketMessageInfo) => this.receive(new Uint8Array(info.message)));
  }

  /** Sends what the owner has, once the running code has returned. Cheap enough for an agent's sendData. */
  wake(): void {
    if (!this.writing) {
      this.writing = true;
      Promise.resolve().then(() => this.write()).catch(() => this.close());
    }
  }

  close(): void {
    if (!this.closed) {
      this.closed = true;
      this.connection.close().catch(() => {});
      this.owner.onClose(this);
    }
  }

  // One send at a time: the platform runs each in a thread pool, where they can overtake each other.
  private async write(): Promise<void> {
    for (this.refill(); this.unsent.length > 0 && !this.closed; this.refill()) {
      await this.connection.send({ data: join(this.unsent.splice(0)).buffer });
    }
    this.writing = false;
    if (this.closing) {
      this.close();
    }
  }

  private refill(): void {
    if (!this.closing && !this.closed) {
      this.owner.pull().forEach((message: string) => this.queue(TEXT, utf8(message)));
    }
  }

  private queue(opcode: number, payload: Uint8Array): void {
    this.unsent.push(frameHeader(opcode, payload.length), payload);
  }

  private receive(chunk: Uint8Array): void {
    if (this.closing || this.closed) {
      return;
    }
    if (this.admitted) {
      this.owner.onBytes();
    }
    this.chunks.push(chunk);
    this.received += chunk.length;
    // A large message comes in many chunks, and is joined only once.
    if (this.received < this.awaited) {
      return;
    }
    let bytes = join(this.chunks);
    let used = 0;
    do {
      this.awaited = 0;
      used = this.admitted ? this.readFrame(bytes) : this.readRequest(bytes);
      bytes = bytes.subarray(used);
    } while (used > 0 && !this.closing && !this.closed);
    this.chunks = [bytes];
    this.received = bytes.length;
  }

  // Like readFrame, returns how many bytes it used: none while the input is incomplete.
  private readRequest(bytes: Uint8Array): number {
    // One character for each byte, so that positions agree whatever a stranger sends.
    const text = Array.from(bytes.subarray(0, MAX_REQUEST_BYTES)).map((code) => String.fromCharCode(code)).join('');
    const end = text.indexOf('\r\n\r\n');
    if (end < 0 && bytes.length < MAX_REQUEST_BYTES) {
      return 0;
    }
    const request = text.slice(0, Math.max(end, 0));
    const key = headerValue(request, 'sec-websocket-key');
    const authorization = headerValue(request, 'authorization');
    const response = upgradeResponse(key);
    if (key === '' || !authorization.startsWith('Bearer ') || !this.owner.admit(this, authorization.slice(7))) {
      this.close();
      return 0;
    }
    this.admitted = true;
    this.unsent.push(response);
    this.wake();
    return end + 4;
  }

  private readFrame(bytes: Uint8Array): number {
    if (bytes.length < 2) {
      return 0;
    }
    const shortSize = bytes[1] & 0x7F;
    const maskAt = shortSize < 126 ? 2 : shortSize === 126 ? 4 : 10;
    if (bytes.length < maskAt) {
      return 0;
    }
    const size = shortSize < 126 ? shortSize :
      bytes.subarray(2, maskAt).reduce((sum: number, digit: number) => sum * 256 + digit, 0);
    if ((bytes[1] & MASKED) === 0 || size > MAX_MESSAGE_BYTES) {
      this.closeWith(size > MAX_MESSAGE_BYTES ? 1009 : 1002);
      return 0;
    }
    this.awaited = maskAt + 4 + size;
    if (bytes.length < this.awaited) {
      return 0;
    }
    const payload = bytes.slice(maskAt + 4, this.awaited);
    for (let i = 0; i < size; i++) {
      payload[i] ^= bytes[maskAt + (i & 3)];
    }
    this.onFrame(bytes[0], payload);
    return this.awaited;
  }

  private onFrame(opcode: number, payload: Uint8Array): void {
    if (opcode === TEXT) {
      this.owner.onMessage(payload.length === 0 ? '' : this.decoder.decodeToString(payload));
    } else if (opcode === PING) {
      this.queue(PONG, payload);
      this.wake();
    } else if (opcode !== PONG) {
      this.closeWith(opcode === CLOSE ? 1000 : 1003);
    }
  }

  private closeWith(status: number): void {
    this.queue(CLOSE, new Uint8Array([status >> 8, status & 0xFF]));
    this.closing = true;
    this.wake();
  }
}
