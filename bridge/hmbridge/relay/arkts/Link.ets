// The words and limits that all parts of the relay share.

import { common, Want } from '@kit.AbilityKit';
import { util } from '@kit.ArkTS';
import { systemDateTime } from '@kit.BasicServicesKit';
import { hilog } from '@kit.PerformanceAnalysisKit';

export const LINK_VERSION = 1;
export const MARKER = 'HMBRIDGE_RELAY';
export const AGENT_ID = 'ohos.agentruntime.params.AgentId';
export const LOG_DOMAIN = 0x4842;
export const LOG_TAG = 'hmbridge';
// A binder parcel holds 204,800 bytes. The interface token, the string's length and its terminator take 85.
const MAX_FRAME_BYTES = 204715;

export enum Kind {
  CREATED = 'created',
  CONNECTED = 'connected',
  DISCONNECTED = 'disconnected',
  REQUEST = 'request',
  FRAME = 'frame',
  AUTH_REQUEST = 'auth-request',
  AUTH_REPLY = 'auth-reply',
  CRASH = 'crash',
  REFUSED = 'refused',
  OVERFLOW = 'overflow',
  LIMIT = 'limit',
  HELLO = 'hello',
  PONG = 'pong',
  ERROR = 'error'
}

export enum Code {
  UNKNOWN_AGENT = 1,
  XIAOYI_CONNECTED = 2,
  NOT_RUNNING = 3,
  SETUP_FAILED = 4,
  TOO_LARGE = 5,
  BAD_COMMAND = 6
}

/** Shaped like the platform's BusinessError, so that its errors and ours are reported alike. */
export class CodedError extends Error {
  code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** An agent as the host declares it. */
export interface Agent {
  id: string;
  bundle: string;
  module: string;
  ability: string;
  card: common.AgentCard;
}

export interface AbilityName {
  module: string;
  ability: string;
}

const encoder = new util.TextEncoder();

export function utf8(text: string): Uint8Array {
  // The platform's encoder gives undefined for an empty string.
  return text === '' ? new Uint8Array(0) : encoder.encodeInto(text);
}

export function fitsParcel(text: string): boolean {
  // A UTF-16 unit takes at most three bytes, so most strings need no counting.
  return text.length * 3 <= MAX_FRAME_BYTES || utf8(text).length <= MAX_FRAME_BYTES;
}

export function now(): number {
  return systemDateTime.getUptime(systemDateTime.TimeType.STARTUP, true);
}

export function sleep(ms: number): Promise<void> {
  return new Promise<void>((resolve) => {
    setTimeout(() => resolve(), ms);
  });
}

/** The platform makes each call into an agent from a task of its own, with all promise callbacks run in between. */
export function nextTurn(): Promise<void> {
  return sleep(0);
}

export function log(line: string): void {
  hilog.info(LOG_DOMAIN, LOG_TAG, '%{public}s', line);
}

export function wantFor(agent: Agent): Want {
  const parameters: Record<string, Object> = {};
  parameters[AGENT_ID] = agent.id;
  return { bundleName: agent.bundle, moduleName: agent.module, abilityName: agent.ability, parameters: parameters };
}
