// Events on their way to the host. Adding one only stores it; all formatting waits until it is taken.

import { Kind } from './Link';

// In characters, with a fixed charge for each event so that empty ones count too.
const CAPACITY = 32 << 20;
const EVENT_CHARGE = 128;
// Room that a flood of frames leaves for everything else.
const RESERVE = 2 << 20;
// Small enough that encoding a batch does not hold up the agent, whose thread this is.
const BATCH = 64 << 10;

export class LinkEvent {
  readonly kind: Kind;
  readonly agent: string;
  readonly raw: string;
  readonly time: number;
  readonly watched: boolean;
  dropped: number = 0;

  constructor(time: number, kind: Kind, agent: string, raw: string, watched: boolean = false) {
    this.time = time;
    this.kind = kind;
    this.agent = agent;
    this.raw = raw;
    this.watched = watched;
  }
}

export class Outbox {
  // A queue as two stacks, since shift() takes linear time on a long array.
  private arriving: LinkEvent[] = [];
  private leaving: LinkEvent[] = [];
  private size: number = 0;
  private seq: number = 0;
  // For each agent that has overflowed, the event that will say so. It stands where the first frame was lost.
  private readonly overflows: Map<string, LinkEvent> = new Map();

  add(event: LinkEvent): void {
    const fromAgent = event.kind === Kind.FRAME || event.kind === Kind.AUTH_REPLY || event.kind === Kind.REFUSED;
    const full = fromAgent ? this.size > CAPACITY || this.overflows.has(event.agent) : this.size > CAPACITY + RESERVE;
    if (full) {
      this.drop(event);
    } else {
      this.store(event);
    }
  }

  moveTo(other: Outbox): void {
    for (let event = this.next(); event !== undefined; event = this.next()) {
      other.store(event);
    }
  }

  /** The next messages. Events are numbered as they leave, so a gap can only mean that the link lost one. */
  take(): string[] {
    const messages: string[] = [];
    const rest = this.size - BATCH;
    while (this.size > Math.max(rest, 0)) {
      messages.push(this.format(this.next() as LinkEvent));
    }
    return messages;
  }

  private store(event: LinkEvent): void {
    this.arriving.push(event);
    this.size += event.raw.length + EVENT_CHARGE;
  }

  private drop(event: LinkEvent): void {
    let overflow = this.overflows.get(event.agent);
    if (overflow === undefined) {
      overflow = new LinkEvent(event.time, Kind.OVERFLOW, event.agent, '', event.watched);
      this.overflows.set(event.agent, overflow);
      this.store(overflow);
    }
    overflow.dropped++;
  }

  private next(): LinkEvent | undefined {
    if (this.leaving.length === 0) {
      this.leaving = this.arriving.reverse();
      this.arriving = [];
    }
    const event = this.leaving.pop();
    if (event !== undefined) {
      this.size -= event.raw.length + EVENT_CHARGE;
      if (event.kind === Kind.OVERFLOW) {
        this.overflows.delete(event.agent);
      }
    }
    return event;
  }

  private format(event: LinkEvent): string {
    if (event.kind !== Kind.HELLO && event.kind !== Kind.PONG && event.kind !== Kind.ERROR) {
      this.seq++;
    }
    const agent = event.agent === '' ? '' : `,"agent":${JSON.stringify(event.agent)}`;
    const watched = event.watched ? ',"watched":true' : '';
    const payload = event.kind === Kind.OVERFLOW ? `${event.dropped}` : event.raw;
    return `{"kind":"${event.kind}","seq":${this.seq},"phone_ns":${event.time}${agent}${watched}}\n${payload}`;
  }
}
