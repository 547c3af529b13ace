import { parseArgs } from 'node:util';
import { createFixture, type Fixture, type FixtureOptions } from './fixture.js';

export interface ScenarioOptions {
  concurrency?: number;
  /** For each scenario, from when its fixture is ready. */
  timeoutMs?: number;
  /** Options for each fixture, or a function that gives them once `before` hooks have run. */
  fixture?: FixtureOptions | (() => FixtureOptions | Promise<FixtureOptions>);
}

type Body = (t: Fixture) => Promise<unknown>;

/** Runs `body` with a fixture of its own. A failure carries the status, Events and logs. */
export async function withFixture(body: Body, { timeoutMs = 300_000, fixture }: ScenarioOptions = {}) {
  const t = await createFixture(typeof fixture === 'function' ? await fixture() : fixture);
  let timer: NodeJS.Timeout;
  const late = new Promise(
    (_, fail) => (timer = setTimeout(fail, timeoutMs, new Error(`Not done in ${timeoutMs / 1000} s`))),
  );
  try {
    await Promise.race([body(t), late]);
  } catch (error) {
    throw new Error(`${error.message}\n${await t.report()}`, { cause: error });
  } finally {
    clearTimeout(timer);
    await t.close();
  }
}

/** A `describe` whose tests, which mostly wait, run a few at a time. Mocha reports each by itself, in order. */
export function scenarios(
  title: string,
  options: ScenarioOptions,
  define: (scenario: (name: string, body: Body) => void) => void,
) {
  describe(title, function () {
    this.timeout(0);
    const waiting = new Map<Mocha.Test, Body>();
    const started = new Map<Mocha.Test, Promise<void>>();
    let running = 0;

    function start(test: Mocha.Test) {
      const result = withFixture(waiting.get(test), options);
      waiting.delete(test);
      started.set(test, result);
      running++;
      const next = () => {
        running--;
        fill();
      };
      result.then(next, next);
    }
    function fill() {
      for (const test of waiting.keys()) if (running < (options.concurrency ?? 3) && selected(test)) start(test);
    }

    define((name, body) => {
      const test = it(name, () => {
        if (!started.has(test)) start(test);
        fill();
        return started.get(test);
      });
      waiting.set(test, body);
    });
  });
}

/** Mocha applies --grep only as it reaches a test, which is too late for one that we start ahead. */
function selected(test: Mocha.Test) {
  const { values } = parseArgs({
    strict: false,
    options: {
      grep: { type: 'string', short: 'g' },
      fgrep: { type: 'string', short: 'f' },
      invert: { type: 'boolean', short: 'i' },
    },
  });
  const title = test.fullTitle();
  const matches = values.fgrep ? title.includes(`${values.fgrep}`) : new RegExp(`${values.grep ?? ''}`).test(title);
  return matches !== Boolean(values.invert);
}
