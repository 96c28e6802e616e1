// An agent with no A2A, for testing the relay. A request is a word and its arguments; any other string is echoed.
// It logs each lifecycle call under the tag "probe".
import { AgentExtensionAbility, common, Want } from '@kit.AbilityKit';
import { systemDateTime } from '@kit.BasicServicesKit';
import { geoLocationManager } from '@kit.LocationKit';
import { hilog } from '@kit.PerformanceAnalysisKit';

function note(text: string): void {
  hilog.info(0, 'probe', '%{public}s', text);
}

// Whether the relay let promise callbacks run before its next call, as the platform does.
async function noteSettled(text: string): Promise<void> {
  for (let i = 0; i < 20; i++) {
    await Promise.resolve();
  }
  note(text);
}

function trySend(proxy: common.AgentHostProxy, data: string): string {
  try {
    proxy.sendData(data);
    return 'sent';
  } catch (error) {
    return `threw ${error.code}`;
  }
}

function clock(): number {
  return systemDateTime.getUptime(systemDateTime.TimeType.STARTUP, true);
}

// Each frame starts with the clock just before sendData, and the nanoseconds that the previous sendData took.
function pace(proxy: common.AgentHostProxy, count: number, gapMs: number, padding: string): void {
  const start = clock();
  let sent = 0;
  let took = 0;
  const timer = setInterval(() => {
    for (; sent < count && sent * gapMs * 1e6 <= clock() - start; sent++) {
      const before = clock();
      proxy.sendData(`${before} ${took} ${padding}`);
      took = clock() - before;
    }
    if (sent === count) {
      clearInterval(timer);
    }
  }, 1);
}

export default class ProbeAgent extends AgentExtensionAbility {
  private proxies: Set<common.AgentHostProxy> = new Set();

  onCreate(want: Want): void {
    note(`create ${want.parameters?.['ohos.agentruntime.params.AgentId']} ${this.context.agentCard.agentId}`);
    noteSettled('settled');
  }

  onConnect(want: Want, proxy: common.AgentHostProxy): void {
    note('connect');
    this.proxies.add(proxy);
    if (this.context.agentCard.agentId === 'greeter') {
      proxy.sendData('welcome');
    }
  }

  onAuth(proxy: common.AgentHostProxy, data: string): void {
    proxy.authorize(`signed ${data}`);
  }

  onDisconnect(want: Want, proxy: common.AgentHostProxy): void {
    note(`disconnect ${this.proxies.delete(proxy)}`);
  }

  onDestroy(): void {
    note('destroy');
  }

  onData(proxy: common.AgentHostProxy, data: string): void {
    const words = data.split(' ');
    const count = Number(words[1]);
    switch (words[0]) {
      case 'burst':
        for (let i = 0; i < count; i++) {
          proxy.sendData(`${i} ${(words[2] ?? '').repeat(Number(words[3] ?? 0))}`);
        }
        return;
      case 'repeat':
        return proxy.sendData(trySend(proxy, words[2].repeat(count)));
      case 'clock':
        return proxy.sendData(`${clock()}`);
      case 'pace':
        return pace(proxy, count, Number(words[2]), words[3].repeat(Number(words[4])));
      case 'settle':
        note(data);
        noteSettled('settled');
        return;
      case 'tick':
        const timer = setInterval(() => {
          const outcome = trySend(proxy, 'tock');
          if (outcome !== 'sent' || !this.proxies.has(proxy)) {
            clearInterval(timer);
            note(`after the end: ${outcome}`);
          }
        }, 2);
        return;
      case 'throw':
        throw new Error('planted');
      case 'throw-later':
        setTimeout(() => {
          throw new Error('planted');
        }, 1);
        return;
      case 'reject':
        Promise.reject(new Error('planted'));
        return;
      case 'locate':
        geoLocationManager.isLocationEnabled();
        return;
      case 'block':
        while (true) {
        }
      default:
        proxy.sendData(data);
    }
  }
}
