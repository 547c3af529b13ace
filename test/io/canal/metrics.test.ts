import { once } from 'node:events';
import { createServer } from 'node:http';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect } from 'chai';
import { readMetrics } from '../../../src/io/canal/metrics.js';

const NAMES =
  'store_produce_seq store_consume_seq transactions put_rows get_rows ack_rows traffic_delay get_delay sink_blocking_time';
const FIGURES = NAMES.replace(/(\w+) ?/g, 'canal_instance_$1{destination="shop",} 7.0\n');

describe("reading Canal's metrics", () => {
  const answers = {
    '/good': (response) => response.end(FIGURES),
    '/failing': (response) => response.writeHead(500).end(FIGURES),
    '/moved': (response) => response.writeHead(302, { location: '/good' }).end(),
    '/huge': (response) => response.end(FIGURES + '#'.repeat(5e6)),
    '/endless': (response) => response.write(FIGURES),
  };
  const server = createServer((request, response) => answers[request.url](response));
  const read = (path, deadline) => readMetrics(`http://127.0.0.1:${server.address().port}${path}`, 'shop', deadline);
  before(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  after(() => server.close().closeAllConnections());

  it('gives the figures', async () => expect(await read('/good', 15_000)).to.include({ ackRows: 7 }));

  it('gives nothing for an error, a redirect, or an answer too large or too slow', async () => {
    for (const path of ['/failing', '/moved', '/huge']) expect(await read(path, 15_000), path).to.equal(undefined);
    expect(await read('/endless', 100)).to.equal(undefined);
  });

  it('keeps its deadline through a garbage collection in mid-answer', async () => {
    setFlagsFromString('--expose-gc');
    const collecting = setInterval(runInNewContext('gc'), 50).unref();
    expect(await read('/endless', 500).finally(() => clearInterval(collecting))).to.equal(undefined);
  });
});
