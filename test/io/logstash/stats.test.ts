import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'chai';
import { readStats } from '../../../src/io/logstash/stats.js';

const now = (current) => ({ current, lifetime: 'Infinity' });
const reader = {
  ephemeral_id: 'b',
  events: { in: 900, filtered: 400 },
  flow: { input_throughput: now(12), worker_utilization: now(90), queue_backpressure: now(1.5) },
  plugins: {
    inputs: [{ name: 'kafka' }],
    outputs: [
      {
        id: 'elasticsearch',
        events: { in: 400, out: 300 },
        flow: { worker_utilization: now(50) },
        bulk_requests: { failures: 1 },
        documents: { retryable_failures: 2, dlq_routed: 4, non_retryable_failures: 8 },
      },
      { events: { in: 400, out: 400 }, flow: { worker_utilization: now(25) } },
    ],
  },
};
const page = (pipelines) =>
  JSON.stringify({
    ephemeral_id: 'a',
    pipeline: { workers: 4 },
    process: { cpu: { total_in_millis: 7, percent: 30 } },
    pipelines,
  });

describe('readStats', () => {
  async function served(answer, deadline = 10_000) {
    const server = createServer((_, response) => answer(response));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return readStats('127.0.0.1', { port: server.address().port, deadline }).finally(() =>
      server.close().closeAllConnections(),
    );
  }

  it('reads the pipeline that has a kafka input, whatever its name', async () => {
    const main = { ...reader, events: {}, plugins: { inputs: [{ name: 'beats' }], outputs: [] } };
    expect(await served((response) => response.end(page({ main, logs: reader })))).to.include({
      ...{
        run: 'a/b',
        throughput: 12,
        workers: 4,
        workerUtilization: 0.9,
        outputUtilization: 0.75,
        blockedThreads: 1.5,
      },
      ...{ inMemory: 500, cpuMillis: 7, cpuShare: 0.3, offered: 800, sent: 700, retried: 3, dropped: 4 },
    });
  });

  const useless = {
    garbage: '<html>',
    'other JSON': 'null',
    'a Logstash that is starting': page({ main: { ...reader, events: null, flow: null } }),
    'a version without flow metrics': page({ main: { ...reader, flow: undefined } }),
    'too long an answer': page({ main: reader }) + ' '.repeat(5 * 2 ** 20),
  };
  for (const [name, body] of Object.entries(useless))
    it(`knows nothing from ${name}`, async () =>
      expect(await served((response) => response.end(body))).to.equal(undefined));

  it('gives up on no answer, half an answer and a dropped connection', async () => {
    for (const answer of [() => {}, (response) => response.write('{'), (response) => response.destroy()])
      expect(await served(answer, 50)).to.equal(undefined);
  });
});
