import { abilityDelegatorRegistry } from '@kit.TestKit';

export class Hypium {
  static hypiumTest(
    delegator: abilityDelegatorRegistry.AbilityDelegator,
    args: abilityDelegatorRegistry.AbilityDelegatorArgs,
    testsuite: () => void
  ): void;
}
