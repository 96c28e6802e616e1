import { AgentExtensionAbility, common, Want } from '@kit.AbilityKit';
import { createA2AServer, RequestContext, Server, TaskState } from '@kit.AgentFrameworkKit';
import { Request, Turn } from './Turn';

/**
 * A sound agent, for the test agents to spoil.
 *
 *   ask       INPUT_REQUIRED, then COMPLETED on any answer
 *   wait N    WORKING for N ms (default 300); can be cancelled
 *   (else)    "ok" in two chunks, COMPLETED
 */
export class KitAgent extends AgentExtensionAbility {
  private server: Server | undefined = undefined;
  protected connected: Set<common.AgentHostProxy> = new Set(); // a new one can come before the last one's onDisconnect
  private current: Request | undefined = undefined; // the kit calls back while it is being given the request
  private turns: Map<string, Turn> = new Map(); // those with a timer running, by task id

  onCreate(want: Want): void {
    const server: Server = createA2AServer(this.context.agentCard, (method: string, context: RequestContext): void => {
      if (this.current) {
        this.route(method, new Turn(server, context, this.current, this.turns));
      }
    }, want);
    this.server = server;
  }

  onConnect(want: Want, proxy: common.AgentHostProxy): void {
    this.connected.add(proxy);
    this.server?.start();
  }

  onAuth(proxy: common.AgentHostProxy, handshake: string): void {
    proxy.authorize(this.server?.onAuth(handshake) ?? '');
  }

  onData(proxy: common.AgentHostProxy, data: string): void {
    this.receive(new Request(proxy, data));
  }

  onDisconnect(want: Want, proxy: common.AgentHostProxy): void {
    this.connected.delete(proxy);
    if (this.connected.size === 0) {
      this.server?.stop();
    }
    this.turns.forEach((turn: Turn): void => {
      if (turn.request.proxy === proxy) {
        turn.request.send = (): void => {};
        turn.stopTimer();
        turn.status(TaskState.CANCELED);
      }
    });
  }

  protected receive(request: Request): void {
    this.current = request;
    this.server?.onMessage(request.data, (frame: string): void => request.send(frame));
  }

  protected cancel(turn: Turn): void {
    this.turns.get(turn.taskId)?.stopTimer();
  }

  protected answer(turn: Turn): void {
    if (turn.request.word === 'ask') {
      turn.status(TaskState.INPUT_REQUIRED, 'Which one?');
    } else if (turn.request.word === 'wait') {
      turn.after(turn.request.argument(0, 300), (): void => turn.complete());
    } else {
      turn.complete();
    }
  }

  private route(method: string, turn: Turn): void {
    if (method === 'Cancel') {
      this.cancel(turn);
    } else if (method !== 'Execute') {
      turn.direct(method === 'GetOpening' ? '{"openingTexts":{"openingText":"Hello.","openingQuestions":[]}}' :
        '{"suggestionCandidates":[{"text":"Hello","reply":"hello"}]}');
    } else if (!this.turns.has(turn.taskId)) {
      turn.status(TaskState.WORKING);
      if (turn.resumed) {
        turn.complete();
      } else {
        this.answer(turn);
      }
    }
  }
}
