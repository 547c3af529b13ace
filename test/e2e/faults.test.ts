import { expect } from 'chai';
import fc from 'fast-check';
import { scenarios } from '../cluster/scenarios.js';
import { dieAfterWrite, disturb, DISTURBANCES, editAtRandom, obstruct } from './scenarios/disturbances.js';
import { merge, split } from './scenarios/moves.js';
import { OBSTACLES } from './scenarios/obstacles.js';

const seed = 7;

// `make bench-faults` runs them all.
scenarios('a seeded sample of faults', { concurrency: 4 }, (scenario) => {
  const writes = fc.sample(fc.integer({ min: 2, max: 6 }), { seed, numRuns: 2, unbiased: true });
  for (const [i, [name, move]] of Object.entries({ split, merge }).entries())
    scenario(`a ${name} survives a SIGKILL after write ${writes[i]}`, async (t) => {
      expect(await dieAfterWrite(t, move, writes[i])).to.include({ died: true, missing: 0 });
    });
  scenario('a merge survives a stale cache', (t) => disturb(t, merge, DISTURBANCES['a stale cache']));
  for (const name of ['a pod stuck in Terminating', 'an image that cannot be pulled'])
    scenario(`a split waits, with both topics read, beside ${name}`, (t) => obstruct(t, split, OBSTACLES[name]));
  scenario(`random edits, seed ${seed}, end as planned`, (t) => editAtRandom(t, seed));
});
