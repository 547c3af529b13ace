import { setImmediate as tick } from 'node:timers/promises';
import { expect } from 'chai';
import { Queue } from '../../src/controller/runtime/queue.js';
import { waitFor } from '../cluster/wait.js';

describe('the queue', () => {
  let queue;
  afterEach(() => void queue.stop());

  /** A started queue whose passes end when the test says so. */
  function setUp(options = {}) {
    const passes = [];
    const retries = [];
    queue = new Queue({
      run: (key) => new Promise((end, fail) => passes.push({ key, end, fail })),
      onError: (_key, _error, retryMs) => retries.push(retryMs),
      ...{ firstRetryMs: 1, lastRetryMs: 4, patienceMs: 60_000, ...options },
    });
    queue.start();
    const pass = (index) => waitFor(`pass ${index}`, () => passes[index], 5000);
    return { retries, pass, keys: () => passes.map(({ key }) => key) };
  }

  it('merges requests, and makes one more pass for those that come during a pass', async () => {
    const { pass, keys } = setUp();
    for (const urgent of [false, true, false]) queue.add('a', { urgent });
    const first = await pass(0);
    for (const urgent of [true, false]) queue.add('a', { urgent });
    await tick();
    expect(keys()).to.eql(['a']);
    first.end({ afterMs: 60_000 });
    (await pass(1)).end();
    await tick();
    expect([keys(), queue.waiting, queue.running]).to.eql([['a', 'a'], 0, 0]);
  });

  it('comes back when a pass asks it to', async () => {
    const { pass } = setUp();
    queue.add('a');
    (await pass(0)).end({ afterMs: 1 });
    expect((await pass(1)).key).to.equal('a');
  });

  it('doubles the wait after each failure up to a limit, and starts afresh after a success', async () => {
    const { pass, retries } = setUp();
    queue.add('a');
    for (const index of [0, 1, 2, 3]) (await pass(index)).fail(new Error('no'));
    (await pass(4)).end({ afterMs: 1 });
    (await pass(5)).fail(new Error('no'));
    await pass(6);
    expect(retries).to.eql([1, 2, 4, 4, 1]);
  });

  it('starts an edit while periodic passes wait for a place', async () => {
    const { pass, keys } = setUp({ places: 1 });
    for (const key of ['a', 'b', 'c']) queue.add(key);
    await pass(0);
    queue.add('c', { urgent: true });
    await pass(1);
    expect([keys(), queue.waiting]).to.eql([['a', 'c'], 1]);
  });

  it('is not held up by passes that never end', async () => {
    const { pass } = setUp({ places: 2, patienceMs: 1 });
    for (let i = 0; i < 10; i++) queue.add(`dead-${i}`);
    queue.add('alive');
    expect((await pass(10)).key).to.equal('alive');
  });

  it('waits for running passes when it stops, and starts no more', async () => {
    const { pass, keys } = setUp({ places: 1 });
    queue.add('a');
    queue.add('b');
    const first = await pass(0);
    const stopping = queue.stop().then(() => 'stopped');
    expect(await Promise.race([stopping, tick('running')])).to.equal('running');
    first.end({ afterMs: 0 });
    await stopping;
    await tick();
    expect(keys()).to.eql(['a']);
  });
});
