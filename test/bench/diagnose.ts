// Seconds from each fault until status names its stage, with every window at its default length.
// An argument limits it to one stage.
import { setTimeout as sleep } from 'node:timers/promises';
import { WINDOWS } from '../../src/core/sizing/measure/windows.js';
import { withFixture } from '../cluster/scenarios.js';
import { FAULTS, named, startHealthy } from '../e2e/scenarios/faults.js';

const TARGET_SECONDS = 60;
const AT_ONCE = 4;

const waiting = FAULTS.filter(({ stage }) => stage === (process.argv[2] ?? stage));
const seconds = {};
async function work() {
  for (let fault = waiting.shift(); fault; fault = waiting.shift()) {
    const measure = async (t) => {
      const topic = await startHealthy(t, fault);
      // A group's first minute is never blamed on its pods or threads.
      await sleep(WINDOWS.recent);
      const start = Date.now();
      await fault.cause(t, topic);
      const { message } = await named(t, fault);
      const taken = (seconds[`${fault.stage}/${fault.reason}`] = Math.ceil((Date.now() - start) / 1000));
      console.log(`${fault.stage}, ${taken} s after ${fault.name}:\n  ${message}`);
    };
    await withFixture(measure, { timeoutMs: 600_000, fixture: { timeScale: 1 } });
  }
}
await Promise.all(Array.from({ length: AT_ONCE }, work));
console.log(JSON.stringify(seconds));
process.exit(Math.max(...Object.values<number>(seconds)) <= TARGET_SECONDS ? 0 : 1);
