// Huawei's closed kit, as far as our samples use it.
import { common, Want } from '@kit.AbilityKit';

export enum TaskState {
  SUBMITTED, WORKING, INPUT_REQUIRED, COMPLETED, CANCELED, FAILED, REJECTED, AUTH_REQUIRED, UNSPECIFIED
}
export enum Role { AGENT, USER, UNSPECIFIED }
export interface Part {
  text?: string; raw?: string; url?: string; data?: object | string | number | boolean;
  mediaType?: string; filename?: string; metadata?: object;
}
export interface Message { messageId: string; role: Role; parts: Part[]; contextId?: string; taskId?: string; }
export interface Artifact { artifactId: string; parts: Part[]; name?: string; }
export interface TaskArtifactParam {
  parts: Part[]; artifactId?: string; name?: string; append?: boolean; lastChunk?: boolean;
}
export interface TaskStatus { state: TaskState; timestamp?: string; message?: Message; }
export interface Task { id: string; contextId: string; status: TaskStatus; artifacts?: Artifact[]; history?: Message[]; }
export interface RequestContext {
  getAgentId(): string | undefined;
  getUserInput(delimiter?: string): string;
  getMessage(): Message | undefined;
  getCurrentTask(): Task | undefined;
  getTaskId(): string | undefined;
  getContextId(): string | undefined;
}
export type OnDataCallback = (method: string, context: RequestContext) => void;
export type ProxySender = (data: string) => void;
export interface Server {
  start(): void;
  stop(): void;
  onMessage(data: string, sender: ProxySender): void;
  onAuth(data: string): string;
  updateStatus(taskId: string, status: TaskStatus): void;
  addArtifact(taskId: string, param: TaskArtifactParam): void;
}
export function createA2AServer(agentCard: common.AgentCard, onData: OnDataCallback, want?: Want): Server;
