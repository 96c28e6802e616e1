// Errors that the agent's code lets escape. One that is thrown, in a callback or later in a timer, ends the process
// on a phone. A rejected promise that nobody handles does not, so it is no crash here either.

import { errorManager } from '@kit.AbilityKit';
import { hilog } from '@kit.PerformanceAnalysisKit';
import { LOG_DOMAIN, LOG_TAG } from './Link';
import { Relay } from './Relay';

export function describe(error: Error): string {
  // JavaScript libraries may throw anything at all.
  return error?.message === undefined ? `${error}` : `${error.name}: ${error.message}\n${error.stack ?? ''}`;
}

/** Calls into the agent known as `key`. Whatever it throws goes to `onCrash`. */
export function attempt(relay: Relay, key: string, call: () => void, onCrash: (error: Error) => void): void {
  relay.running = key;
  try {
    call();
  } catch (error) {
    onCrash(error as Error);
  }
  relay.running = '';
}

/** From now on a crash leaves the process alive. Returns the id that `dieOf` needs. */
export function catchCrashes(onCrash: (error: Error) => void): number {
  errorManager.on('unhandledRejection', (reason: Error) => {
    hilog.error(LOG_DOMAIN, LOG_TAG, 'Unhandled promise rejection: %{public}s', describe(reason));
  });
  // The platform calls both with the same error, and the second gets it in a better form.
  const observer: errorManager.ErrorObserver = { onUnhandledException: () => {}, onException: onCrash };
  return errorManager.on('error', observer);
}

/** Hands the error back to the platform, which treats it as if the relay had never been there. */
export function dieOf(error: Error, observerId: number): void {
  errorManager.off('error', observerId, () => {
    setTimeout(() => {
      throw error;
    }, 0);
  });
}
