import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'chai';
import { Cache, Kube } from '../../../src/io/kube/index.js';
import { Transport } from '../../../src/io/kube/transport.js';
import { waitFor } from '../../cluster/wait.js';

const failure = (promise) => promise.then(expect.fail, (error) => error);
const configMap = (name, resourceVersion?) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'n', name, uid: name, resourceVersion },
});

describe('faults that a real API server does not produce on demand', () => {
  let server, kube, target, handle, mayWrite, requests;
  beforeEach(async () => {
    [mayWrite, requests] = [true, []];
    server = createServer((request, response) => {
      requests.push({ request, response });
      handle(response, new URL(request.url, 'http://server').searchParams);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    target = { cluster: { server: `http://127.0.0.1:${server.address().port}` }, user: { token: 't' }, namespace: 'n' };
    kube = new Kube(target, () => mayWrite);
  });
  afterEach(() => {
    kube.close();
    server.close().closeAllConnections();
  });

  it("takes a proxy's 404 for a failure, and does not quote it", async () => {
    handle = (response) => response.writeHead(404).end('<html>hunter2</html>');
    for (const reading of [() => kube.get('Pod', 'n', 'a'), () => kube.list('Pod', 'n')]) {
      expect((await failure(reading())).message).to.equal('the Kubernetes API server answered HTTP 404');
    }
  });

  it('sends no token without TLS', async () => {
    handle = (response) => response.end('{}');
    await kube.get('Pod', 'n', 'a');
    expect(requests[0].request.headers).to.not.have.property('authorization');
  });

  it('refuses a name that is not one', async () => {
    for (const name of ['', '..', 'a/b'])
      expect(await failure(kube.get('Secret', 'n', name))).to.include({ invalid: true });
    expect(requests).to.be.empty;
  });

  it('gives up on a response that stops half-way', async () => {
    handle = (response) => response.write('{"items": [');
    const error = await failure(new Transport(target).json({ path: '/', deadlineMs: 50 }));
    expect(error).to.include({ status: 0, reason: 'Timeout' });
  });

  it('tries again when an idle connection was closed, a token has expired, or it is asked to wait', async () => {
    const answers = [
      (response) => response.end('{}'),
      (response) => response.destroy(),
      (response) => response.writeHead(401).end(),
      (response) => response.writeHead(429, { 'retry-after': '0.01' }).end(),
      (response) => response.end('{"kind": "Pod"}'),
    ];
    handle = (response) => answers.shift()(response);
    await kube.get('Pod', 'n', 'a');
    expect(await kube.get('Pod', 'n', 'a')).to.eql({ kind: 'Pod' });
  });

  it('bounds requests in flight, lets the lease past, and drops waiting writes once it may not write', async () => {
    handle = () => {};
    const writes = Promise.allSettled(Array.from({ length: 40 }, (_, i) => kube.apply(configMap(`c${i}`))));
    await waitFor('the first writes', () => requests.length >= 16);
    mayWrite = false;
    const renewal = kube.replace({ kind: 'Lease', metadata: { name: 'lease' } });
    await waitFor('the renewal', () => requests.some(({ request }) => request.method === 'PUT'));
    for (const { response } of requests) response.end('{}');
    await renewal;
    expect((await writes).filter(({ reason }) => reason?.reason === 'WriteRefused')).to.have.length(24);
    expect(requests).to.have.length(17);
  });

  it('lists again after 410, keeps what it has while that fails, and reads events split across packets', async () => {
    const list = (resourceVersion, items, more?) =>
      JSON.stringify({ metadata: { resourceVersion, continue: more }, items });
    const event = Buffer.from(`${JSON.stringify({ type: 'ADDED', object: configMap('é', '10') })}\n`);
    const cut = event.indexOf('é') + 1;
    const answers = [
      (response) => response.end(list('2', [configMap('a', '1'), configMap('b', '2')])),
      (response) => response.end(`${JSON.stringify({ type: 'ERROR', object: { code: 410 } })}\n`),
      (response) => response.end(list('9', [], 'next')),
      (response) => response.writeHead(503).end(),
      (response) => response.end(list('9', [configMap('b', '2')])),
      (response) => response.write(event.subarray(0, cut), () => setTimeout(() => response.write(event.subarray(cut)))),
    ];
    handle = (response) => answers.shift()(response);
    const failures = [];
    const cache = new Cache(kube, 'ConfigMap', {
      keyOf: () => '',
      trim: ({ metadata }) => metadata.name,
      onError: ({ status }) => failures.push([status, cache.healthy, cache.all()]),
    });
    await cache.start();
    await waitFor('the new objects', () => expect(cache.all()).to.eql(['b', 'é'])).finally(() => cache.stop());
    expect(failures).to.eql([[503, false, ['a', 'b']]]);
    expect(requests.at(-1).request.url).to.include('resourceVersion=9');
  });
});
