// Each module of an app has its own copy of the relay's files, yet their agents share one process.
// This file is TypeScript because ArkTS has no globalThis.

export function oncePerProcess<T>(name: string, make: () => T): T {
  const shared = globalThis as unknown as Record<string, T | undefined>;
  return shared[name] ?? (shared[name] = make());
}
