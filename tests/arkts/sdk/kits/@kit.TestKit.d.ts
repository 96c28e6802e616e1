import { common, Want } from '@kit.AbilityKit';

export interface TestRunner {
  onPrepare(): void;
  onRun(): void;
}

export namespace abilityDelegatorRegistry {
  interface AbilityDelegator {
    getAppContext(): common.Context;
    printSync(message: string): void;
    finishTest(message: string, code: number): Promise<void>;
    setMockList(sources: Record<string, string>): void;
    startAbility(want: Want): Promise<void>;
  }
  interface AbilityDelegatorArgs {
    bundleName: string;
    parameters: Record<string, string>;
  }
  function getAbilityDelegator(): AbilityDelegator;
  function getArguments(): AbilityDelegatorArgs;
}
