// Sound but for one bug, which takes three steps: "wait N" starts a task; it is cancelled while it is WORKING; and the
// next message in that same context is answered under the dead task's id. Cancelling a task that asks is sound.
import { KitAgent } from '../common/KitAgent';
import { Request, Turn } from '../common/Turn';

export default class SubtleAgent extends KitAgent {
  private deadTaskOf: Map<string, string> = new Map(); // by context id

  protected cancel(turn: Turn): void {
    if (!turn.resumed) {
      this.deadTaskOf.set(turn.contextId, turn.taskId);
    }
    super.cancel(turn);
  }

  protected receive(request: Request): void {
    const message = request.wire.params?.message;
    const contextId = message?.contextId ?? '';
    const deadId = this.deadTaskOf.get(contextId);
    if (deadId !== undefined && !message?.taskId) {
      const send = request.send;
      request.send = (frame: string): void => send(frame.replace(/task-[0-9a-f-]{36}/g, deadId));
      this.deadTaskOf.delete(contextId);
    }
    super.receive(request);
  }
}
