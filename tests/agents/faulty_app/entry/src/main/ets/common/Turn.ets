import { common } from '@kit.AbilityKit';
import { Part, ProxySender, RequestContext, Role, Server, TaskState } from '@kit.AgentFrameworkKit';
import { util } from '@kit.ArkTS';

interface WireMessage {
  parts?: Part[];
  taskId?: string;
  contextId?: string;
}

interface WireParams {
  message?: WireMessage;
}

export interface WireRequest {
  id?: string;
  method?: string;
  params?: WireParams;
}

/** A request before the kit sees it. Its prompt is a word, and perhaps some numbers. */
export class Request {
  data: string;
  send: ProxySender;
  readonly proxy: common.AgentHostProxy;
  readonly wire: WireRequest;
  readonly word: string;
  private numbers: string[];

  constructor(proxy: common.AgentHostProxy, data: string) {
    this.proxy = proxy;
    this.data = data;
    this.send = (frame: string): void => proxy.sendData(frame);
    this.wire = parse(data);
    const text = this.wire.params?.message?.parts?.[0]?.text;
    const words = typeof text === 'string' ? text.trim().split(' ', 4) : [''];
    this.word = words[0];
    this.numbers = words.slice(1);
  }

  argument(index: number, otherwise: number): number {
    const value = Number(this.numbers[index]);
    return Number.isNaN(value) ? otherwise : value;
  }

  frame(result: string): string {
    return `{"jsonrpc":"2.0","id":${JSON.stringify(this.wire.id)},"result":${result}}`;
  }
}

/** Answers through the kit, and makes by hand the frames that the kit would drop or store without bound. */
export class Turn {
  readonly request: Request;
  readonly taskId: string;
  readonly contextId: string;
  readonly resumed: boolean;
  private server: Server;
  private waiting: Map<string, Turn>;
  private timer: number = 0;

  constructor(server: Server, context: RequestContext, request: Request, waiting: Map<string, Turn>) {
    this.server = server;
    this.request = request;
    this.waiting = waiting;
    this.taskId = context.getTaskId() ?? '';
    this.contextId = context.getContextId() ?? '';
    this.resumed = context.getCurrentTask()?.status.state === TaskState.INPUT_REQUIRED;
  }

  after(ms: number, step: () => void): void {
    this.waiting.set(this.taskId, this);
    this.timer = setTimeout(() => {
      this.waiting.delete(this.taskId);
      step();
    }, ms);
  }

  stopTimer(): void {
    clearTimeout(this.timer);
    this.waiting.delete(this.taskId);
  }

  status(state: TaskState, text?: string): void {
    const parts: Part[] = [{ text: text }];
    this.server.updateStatus(this.taskId, {
      state: state,
      message: text ? { messageId: util.generateRandomUUID(), role: Role.AGENT, parts: parts } : undefined
    });
  }

  chunk(text: string, append: boolean, lastChunk: boolean): void {
    const parts: Part[] = [{ mediaType: 'text/plain', text: text }];
    this.server.addArtifact(this.taskId, { artifactId: 'answer', parts: parts, append: append, lastChunk: lastChunk });
  }

  complete(): void {
    this.chunk('o', false, false);
    this.chunk('k', true, true);
    this.status(TaskState.COMPLETED);
  }

  direct(json: string): void {
    this.server.addArtifact(this.taskId, { parts: [{ data: JSON.parse(json) as object }], lastChunk: true });
    this.status(TaskState.COMPLETED);
  }

  /** `text` must need no escaping. */
  chunkFrame(artifactId: string, text: string, append: boolean, lastChunk: boolean): string {
    const artifact = `{"artifactId":"${artifactId}","parts":[{"mediaType":"text/plain","text":"${text}"}]}`;
    return this.update('artifactUpdate', `"artifact":${artifact},"append":${append},"lastChunk":${lastChunk}`);
  }

  statusFrame(state: string): string {
    return this.update('statusUpdate', `"status":{"state":"${state}"}`);
  }

  private update(kind: string, fields: string): string {
    const ids = `"taskId":"${this.taskId}","contextId":${JSON.stringify(this.contextId)}`;
    return this.request.frame(`{"${kind}":{${ids},${fields}}}`);
  }
}

function parse(data: string): WireRequest {
  try {
    return (JSON.parse(data) as WireRequest | null) ?? {};
  } catch (error) {
    return {};
  }
}
