// What an agent is given in place of the platform's proxy. It runs inside the agent's sendData,
// so it reads the clock first and then does as little as it can.

import { common } from '@kit.AbilityKit';
import { CodedError, fitsParcel, Kind, now, utf8 } from './Link';
import { Relay } from './Relay';

const INVALID_PARAMETER = 401;
const INTERNAL_ERROR = 16000050;

/** Why the platform does not take this string, in the words of a `refused` event. */
export function refusal(data: string): string {
  return `${fitsParcel(data) ? 'disconnected' : 'too-large'} ${utf8(data).length}`;
}

export class HostProxy implements common.AgentHostProxy {
  private readonly relay: Relay;
  private readonly key: string;
  private readonly muted: () => boolean;
  alive: boolean = true;

  /** While `muted`, sending is ignored: an error would be the relay's doing, not the agent's. */
  constructor(relay: Relay, key: string, muted: () => boolean) {
    this.relay = relay;
    this.key = key;
    this.muted = muted;
  }

  sendData(data: string): void {
    this.send(now(), Kind.FRAME, data);
  }

  authorize(handshakeData: string): void {
    this.send(now(), Kind.AUTH_REPLY, handshakeData);
  }

  private send(time: number, kind: Kind, data: string): void {
    if (typeof data !== 'string') {
      throw new CodedError(INVALID_PARAMETER, 'Parameter must be a string');
    }
    if (this.alive && fitsParcel(data)) {
      this.relay.emit(time, kind, this.key, data);
    } else if (!this.muted()) {
      this.relay.emit(time, Kind.REFUSED, this.key, refusal(data));
      throw new CodedError(INTERNAL_ERROR, 'Internal error.');
    }
  }
}
