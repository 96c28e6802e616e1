// Sound for any ordinary prompt (KitAgent.ets has "ask" and "wait N"), and misbehaves when the prompt says how.
// Numbers may be left out; the defaults are in brackets.
//
//   late-artifact N      an artifact N [20] ms after COMPLETED
//   restart              WORKING after COMPLETED
//   chunk-after-last     a chunk after the one marked lastChunk
//   no-ending            an answer, and never a final state
//   silence              no frame at all
//   crash                throws from onData
//   crash-later          throws from a timer, while WORKING
//   slow-first-frame N   a sound answer, N [1500] ms late
//   block                holds its thread for ever
//   flood                chunks until it is disconnected; a cancel does not stop it
//   burst N              sound: N [5000] chunks at once, "0 ", "1 ", ...
//   too-large            a frame over the platform's limit; it catches the error and completes
//   one-burst N          nothing for N [1200] ms, then 20 chunks and the end at once
//   cloud                answers in the cloud dialect
//   unknown-envelope     answers with JSON that is not A2A
//   unasked              a sound answer, and in the middle of it a frame for no request and no task
//   missing-kit          calls Location Kit, which has no stand-in
//   paced COUNT MS BYTES sound: COUNT [10] chunks, MS [10] apart, in frames of nearly BYTES [500]. Every frame
//                        of the turn has result.metadata.enteredNs and .sentNs: the agent's clock on entering onData,
//                        and just before sendData
import { common } from '@kit.AbilityKit';
import { TaskState } from '@kit.AgentFrameworkKit';
import { systemDateTime } from '@kit.BasicServicesKit';
import { geoLocationManager } from '@kit.LocationKit';
import { KitAgent } from '../common/KitAgent';
import { Request, Turn } from '../common/Turn';

const ENVELOPE_BYTES = 420; // a stamped chunk frame, less its text
const CLOUD_RESULT = '{"taskId":"t1","kind":"artifact-update","append":false,"lastChunk":true,"final":true,' +
  '"artifact":{"artifactId":"answer","parts":[{"kind":"text","text":"ok"}]}}';
const UNASKED = '{"jsonrpc":"2.0","id":"nobody-asked","result":{"statusUpdate":' +
  '{"taskId":"unasked","contextId":"unasked","status":{"state":"TASK_STATE_WORKING"}}}}';

export default class FaultyAgent extends KitAgent {
  private floods: Set<string> = new Set();

  onData(proxy: common.AgentHostProxy, data: string): void {
    const enteredNs = now();
    const request = new Request(proxy, data);
    switch (request.word) {
      case 'silence':
        return;
      case 'crash':
        throw new Error('planted crash');
      case 'block':
        while (true) {
        }
      case 'cloud':
        return request.send(request.frame(CLOUD_RESULT));
      case 'unknown-envelope':
        return request.send('{"code":0,"message":"success","data":{"reply":"ok"}}');
      case 'slow-first-frame':
        return this.receiveAfter(request.argument(0, 1500), request);
      case 'one-burst':
        return this.receiveAfter(request.argument(0, 1200), request);
      case 'paced':
        request.send = (frame: string): void => sendStamped(proxy, frame, enteredNs);
    }
    this.receive(request);
  }

  protected cancel(turn: Turn): void {
    if (!this.floods.has(turn.taskId)) {
      super.cancel(turn);
    }
  }

  protected answer(turn: Turn): void {
    const request = turn.request;
    switch (request.word) {
      case 'late-artifact':
        turn.complete();
        return turn.after(request.argument(0, 20), () => request.send(turn.chunkFrame('late', 'late', false, true)));
      case 'restart':
        turn.complete();
        return request.send(turn.statusFrame('TASK_STATE_WORKING'));
      case 'chunk-after-last':
        turn.chunk('last', false, true);
        turn.chunk('one more', true, false);
        return turn.status(TaskState.COMPLETED);
      case 'no-ending':
        return turn.chunk('ok', false, true);
      case 'crash-later':
        return turn.after(20, crash);
      case 'flood':
        this.floods.add(turn.taskId);
        return flood(turn, false);
      case 'burst':
        return burst(turn, request.argument(0, 5000));
      case 'one-burst':
        return burst(turn, 20);
      case 'too-large':
        return sendTooLarge(turn);
      case 'unasked':
        request.send(UNASKED);
        break;
      case 'missing-kit':
        geoLocationManager.isLocationEnabled();
        break;
      case 'paced':
        return pace(turn, now(), 0, 'x'.repeat(Math.max(1, request.argument(2, 500) - ENVELOPE_BYTES)));
    }
    super.answer(turn);
  }

  private receiveAfter(ms: number, request: Request): void {
    setTimeout(() => {
      if (this.connected.has(request.proxy)) {
        this.receive(request);
      }
    }, ms);
  }
}

function now(): number {
  return systemDateTime.getUptime(systemDateTime.TimeType.ACTIVE, true);
}

function crash(): void {
  throw new Error('planted crash in a timer');
}

/** Every frame ends with its `result`, so the readings go in before the last two braces. */
function sendStamped(proxy: common.AgentHostProxy, frame: string, enteredNs: number): void {
  const head = `${frame.slice(0, -2)},"metadata":{"enteredNs":${enteredNs},"sentNs":`;
  proxy.sendData(`${head}${now()}}}}`);
}

/** Sends all that is due, so that late timers do not lower the rate. */
function pace(turn: Turn, startNs: number, sent: number, text: string): void {
  const count = turn.request.argument(0, 10);
  const intervalMs = turn.request.argument(1, 10);
  const elapsedMs = (now() - startNs) / 1e6;
  while (sent < count && sent * intervalMs <= elapsedMs) {
    turn.request.send(turn.chunkFrame('paced', text, sent > 0, sent === count - 1));
    sent += 1;
  }
  if (sent < count) {
    turn.after(Math.ceil(sent * intervalMs - elapsedMs), (): void => pace(turn, startNs, sent, text));
  } else {
    turn.status(TaskState.COMPLETED);
  }
}

function burst(turn: Turn, count: number): void {
  for (let index = 0; index < count; index++) {
    turn.request.send(turn.chunkFrame('burst', `${index} `, index > 0, index === count - 1));
  }
  turn.status(TaskState.COMPLETED);
}

function flood(turn: Turn, started: boolean): void {
  for (let index = 0; index < 500; index++) {
    turn.request.send(turn.chunkFrame('flood', 'more '.repeat(100), started || index > 0, false));
  }
  turn.after(0, (): void => flood(turn, true));
}

function sendTooLarge(turn: Turn): void {
  try {
    turn.request.send(turn.chunkFrame('large', 'x'.repeat(300000), false, true));
  } catch (error) {
    turn.complete();
  }
}
