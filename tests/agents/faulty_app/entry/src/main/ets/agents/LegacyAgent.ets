// Knows only the method names of Huawei's pages of early July 2026, and is silent to all others.
import { KitAgent } from '../common/KitAgent';
import { Request } from '../common/Turn';

const KIT_NAMES: Map<string, string> = new Map([
  ['message/stream', 'SendStreamingMessage'],
  ['tasks/cancel', 'CancelTask']
]);

export default class LegacyAgent extends KitAgent {
  protected receive(request: Request): void {
    const method = KIT_NAMES.get(request.wire.method ?? '');
    if (method !== undefined) {
      request.wire.method = method;
      request.data = JSON.stringify(request.wire);
      super.receive(request);
    }
  }
}
