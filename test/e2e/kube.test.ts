import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect as connectTcp } from 'node:net';
import { expect } from 'chai';
import { Cache, connectKube } from '../../src/io/kube/index.js';
import { installCrd, startKubernetes } from '../cluster/kubernetes.js';
import { waitFor } from '../cluster/wait.js';
import { startSilentProxy } from './silent-proxy.js';

const failure = (promise) => promise.then(expect.fail, (error) => error);

describe('the Kubernetes client', function () {
  this.timeout(180_000);
  let kubernetes, kube, api, namespace;
  let count = 0;
  const cleanups = [];

  // Its own cluster, since it restarts the API server.
  before(async () => {
    kubernetes = await startKubernetes();
    kube = await connectKube({ kubeconfig: kubernetes.kubeconfig });
  });
  beforeEach(async () => (api = await kubernetes.createNamespace((namespace = `n${count++}`))));
  afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()));
  after(() => (kube.close(), kubernetes.stop()));

  const configMap = (name, value = '1') => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace, name, labels: { ours: 'yes' } },
    data: { value },
  });

  async function connectThrough(changes) {
    const kubeconfig = kubernetes.adminKubeconfig(namespace);
    const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
    Object.assign(config.clusters[0].cluster, changes);
    writeFileSync(kubeconfig, JSON.stringify(config));
    const client = await connectKube({ kubeconfig });
    cleanups.push(() => client.close());
    return client;
  }

  async function startCache(client, options = {}) {
    const errors = [];
    const cache = new Cache(client, 'ConfigMap', {
      ...{ namespace, labelSelector: 'ours', keyOf: () => 'key', onError: (error) => errors.push(error), ...options },
      trim: ({ metadata, data }) => `${metadata.name}=${data.value}`,
    });
    cleanups.push(() => cache.stop());
    await cache.start();
    const shows = (...values) => waitFor('the cache', () => expect(cache.byKey('key')).to.have.members(values));
    return { cache, errors, shows };
  }

  it('applies, patches, reads and deletes', async () => {
    const { metadata } = await kube.apply(configMap('a'));
    expect(metadata).to.have.property('uid');
    expect(metadata).to.not.have.property('managedFields');
    await kube.mergePatch('ConfigMap', namespace, 'a', { data: { other: '二' } });
    expect((await kube.get('ConfigMap', namespace, 'a')).data).to.eql({ value: '1', other: '二' });
    expect(await failure(kube.delete('ConfigMap', namespace, 'a', { uid: 'another' }))).to.include({ status: 409 });
    for (let i = 0; i < 2; i++) await kube.delete('ConfigMap', namespace, 'a', { uid: metadata.uid });
    expect(await kube.get('ConfigMap', namespace, 'a')).to.equal(undefined);
  });

  it("blames a misspelt field or a wrong type on the object, in the API server's words", async () => {
    const misspelt = await failure(kube.apply({ ...configMap('a'), dta: {} }));
    expect(misspelt).to.include({ invalid: true });
    expect(misspelt.message).to.include('.dta: field not declared in schema');
    expect(await failure(kube.apply(configMap('a', ['x'])))).to.include({ invalid: true });
  });

  it('lists past one page, over a few connections', async () => {
    const proxy = await startSilentProxy(kubernetes.port);
    cleanups.push(proxy.stop);
    const client = await connectThrough({ server: `https://${proxy.address}` });
    await Promise.all(Array.from({ length: 260 }, (_, i) => client.apply(configMap(`c${i}`))));
    const items = await client.list('ConfigMap', namespace, { labelSelector: 'ours=yes' });
    expect(new Set(items.map(({ metadata }) => metadata.name)).size).to.equal(260);
    expect(items[259]).to.include({ apiVersion: 'v1', kind: 'ConfigMap' });
    expect(proxy.accepted()).to.be.within(1, 32);
  });

  it('tells a missing CRD from a refusal, and finds an older version of one', async () => {
    expect(await kube.list('KafkaTopic')).to.eql([]);
    const stranger = await connectKube({
      kubeconfig: kubernetes.kubeconfigFor(await kubernetes.tokenOf(namespace, 'default')),
    });
    cleanups.push(() => stranger.close());
    expect(await failure(stranger.list('KafkaTopic'))).to.include({ status: 403, reason: 'Forbidden' });

    await installCrd(api, {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'kafkatopics.kafka.strimzi.io' },
      spec: {
        group: 'kafka.strimzi.io',
        scope: 'Namespaced',
        names: { kind: 'KafkaTopic', plural: 'kafkatopics' },
        versions: [{ name: 'v1beta2', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
      },
    });
    await api.create({ apiVersion: 'kafka.strimzi.io/v1beta2', kind: 'KafkaTopic', metadata: { name: 'orders' } });
    expect((await kube.list('KafkaTopic')).map(({ metadata }) => metadata.name)).to.eql(['orders']);
  });

  it('writes Events that kubectl describe shows in order, whatever the length of the name', async () => {
    const object = await kube.apply(configMap(`${'a'.repeat(199)}.${'b'.repeat(53)}`));
    for (const message of ['one', 'two', 'three']) await kube.event(object, { type: 'Normal', reason: 'Did', message });
    const described = await kubernetes.kubectl(['-n', namespace, 'describe', 'configmap', object.metadata.name]);
    expect(described).to.match(/syncpipeline +one\n.* two\n.* three/);
  });

  it("checks the server's certificate, directly and through the kubeconfig's proxy-url", async () => {
    let tunnels = 0;
    const proxy = createServer().on('connect', (_request, socket) => {
      tunnels++;
      socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connectTcp(kubernetes.port, '127.0.0.1').on('error', () => {})).pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    cleanups.push(() => proxy.close());
    for (const route of [{}, { 'proxy-url': `http://127.0.0.1:${proxy.address().port}` }]) {
      expect(await (await connectThrough(route)).list('Pod', namespace)).to.eql([]);
      const distrustful = await connectThrough({ ...route, 'certificate-authority': undefined });
      expect((await failure(distrustful.list('Pod', namespace))).message).to.match(/self-signed certificate/);
    }
    expect(tunnels).to.equal(2);
  });

  it('caches changes, and drops an object that no longer matches', async () => {
    await api.apply(configMap('a'));
    const { cache, shows } = await startCache(kube);
    expect(cache.all()).to.eql(['a=1']);
    await api.apply(configMap('b'));
    await api.apply(configMap('a', '2'));
    await shows('a=2', 'b=1');
    await api.patch('ConfigMap', 'a', { metadata: { labels: { ours: null } } });
    await api.delete('ConfigMap', 'b');
    await shows();
  });

  it('notices a silent connection, and catches up', async () => {
    const proxy = await startSilentProxy(kubernetes.port);
    cleanups.push(proxy.stop);
    const client = await connectThrough({ server: `https://${proxy.address}` });
    const { cache, errors, shows } = await startCache(client, { watchSeconds: 1 });
    await api.apply(configMap('a'));
    await shows('a=1');
    proxy.silence();
    await api.apply(configMap('a', '2'));
    await waitFor('the cache to notice', () => !cache.healthy);
    expect([errors[0].reason, cache.all()]).to.eql(['Timeout', ['a=1']]);
    proxy.resume();
    await shows('a=2');
    expect(cache.healthy).to.equal(true);
  });

  it('catches up on what changed around a restart of the API server', async () => {
    const proxy = await startSilentProxy(kubernetes.port);
    cleanups.push(proxy.stop);
    await Promise.all(['kept', 'changed', 'deleted'].map((name) => api.apply(configMap(name))));
    const direct = await startCache(kube);
    // This one misses the changes, and the new server cannot replay them, so it has to list again.
    const cutOff = await startCache(await connectThrough({ server: `https://${proxy.address}` }), { watchSeconds: 1 });
    proxy.silence();
    await api.apply(configMap('changed', '2'));
    await api.delete('ConfigMap', 'deleted');

    await kubernetes.stopApiServer();
    await waitFor('the cache to notice', () => !direct.cache.healthy);
    const late = startCache(kube);
    await kubernetes.startApiServer();
    proxy.resume();
    await api.apply(configMap('new'));
    for (const { cache, shows } of [direct, cutOff, await late]) {
      await shows('kept=1', 'changed=2', 'new=1');
      await waitFor('the cache to be healthy', () => cache.healthy);
    }
  });
});
