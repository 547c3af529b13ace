import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as forward } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect } from 'chai';
import { IndexReconciler } from '../../src/controller/indices/index.js';
import { timingAt } from '../../src/core/model/timing.js';
import { elasticsearch } from '../cluster/elasticsearch/index.js';
import { freePort, run, tempFolder } from '../cluster/process.js';
import { DAY, pipelineOf } from '../core/outputs/helpers.js';

describe('the index lifecycle, on Elasticsearch', function () {
  this.timeout(600_000);
  const usual = { warmAfter: '7d', deleteAfter: '60d', applyToExisting: true };
  const login = `Basic ${Buffer.from('logstash:pässword').toString('base64')}`;
  let es, proxy, ca, requests, refuse, topic, name, reconciler, events;
  let count = 0;

  /** TLS and a login in front of Elasticsearch, which also shows what is asked of it. */
  before(async () => {
    es = await elasticsearch();
    const [key, cert] = ['key', 'cert'].map((file) => join(tempFolder('tls'), file));
    const subject = ['-subj', '/CN=es', '-addext', 'subjectAltName=IP:127.0.0.1'];
    await run('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject]);
    ca = readFileSync(cert, 'utf8');
    proxy = createServer({ key: readFileSync(key), cert: ca }, (request, response) => {
      const { method, url, headers } = request;
      requests.push(`${method} ${url}`);
      const status = headers.authorization === login ? refuse(`${method} ${url}`) : 401;
      if (status) return response.writeHead(status).end('{"error":"a private answer"}');
      request.pipe(
        forward(es.url + url, { method, headers, agent: false }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode)),
        ),
      );
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
  });
  after(() => proxy.close());
  beforeEach(() => {
    topic = `life${++count}x`;
    name = `syncpipeline.shop.${topic}`;
    [requests, events, refuse] = [[], [], () => undefined];
    reconciler = new IndexReconciler(timingAt());
  });

  const input = (lifecycle, more = {}, hosts = []) => ({
    pipeline: pipelineOf(
      {
        hosts: [...hosts, `https://127.0.0.1:${proxy.address().port}`],
        username: 'logstash',
        passwordSecretRef: { name: 'es' },
        lifecycle,
      },
      {},
      topic,
    ),
    topics: [topic],
    credentials: { password: 'pässword', ca },
    readOnly: false,
    mayWrite: () => true,
    tell: (changes) => events.push(...changes),
    ...more,
  });
  /** Runs one round, whether or not it is due. */
  async function settle(given) {
    reconciler.stop();
    reconciler.update(given);
    await reconciler.reconcile();
    return reconciler.lifecycle;
  }
  const codes = ({ findings }) => findings.map(({ code }) => code);
  const writes = () => requests.filter((request) => !/^GET|_count/.test(request));
  const create = (suffix, days = 0, settings = {}) =>
    es.request('PUT', `/${topic}-${suffix}`, {
      settings: { 'index.lifecycle.origination_date': Date.now() - days * DAY, ...settings },
    });
  const policyOf = async (suffix) =>
    (await es.request('GET', `/${topic}-${suffix}/_settings`))[`${topic}-${suffix}`].settings.index.lifecycle?.name;
  const phases = async () => (await es.request('GET', `/_ilm/policy/${name}`))[name].policy.phases;

  it('writes nothing when settled, read-only or no longer the leader', async () => {
    await create('2026-01-01');
    expect((await settle(input(usual, { readOnly: true }))).pending).to.have.length(3);
    await settle(input(usual, { mayWrite: () => false }));
    expect(writes()).to.be.empty;
    const awkward = { ...usual, warmAfter: '1.5d', warmNodeAttributes: { box_type: 'warm' } };
    expect((await settle(input(awkward))).status).to.include({ attached: 1, attachedExisting: 1, heldBack: 0 });
    expect((await phases()).warm).to.nested.include({ min_age: '36h', 'actions.allocate.require.box_type': 'warm' });
    requests = [];
    await settle(input(awkward));
    expect(requests.join()).to.include('_ilm/explain');
    expect(writes()).to.be.empty;
    expect(events).to.have.length(3);
  });

  for (const [kind, path, body] of [
    ['composable', '_index_template', (mappings) => ({ template: { mappings } })],
    ['legacy', '_template', (mappings) => ({ mappings })],
  ] as const) {
    it(`keeps the mappings of a user's ${kind} template, and attaches new indices one by one`, async () => {
      const mappings = { properties: { client: { type: 'ip' } } };
      await es.request('PUT', `/${path}/${topic}`, { index_patterns: [`${topic}-*`], ...body(mappings) });
      await settle(input({ deleteAfter: '60d' }));
      await create('2026-01-01');
      expect((await settle(input({ deleteAfter: '60d' }))).status).to.include({ attached: 1, attachedExisting: 0 });
      expect((await es.request('GET', `/${topic}-2026-01-01/_mapping`))[`${topic}-2026-01-01`].mappings).to.eql(
        mappings,
      );
    });
  }

  it("leaves a user's policy as it is, on an index or under our name", async () => {
    await create('2026-01-01', 1, { 'index.lifecycle.name': 'theirs' });
    await create('2026-01-02', 1, { 'index.blocks.read_only_allow_delete': true });
    expect(codes(await settle(input(usual)))).to.eql(['LifecycleIndexBlocked', 'LifecycleOtherPolicy']);
    expect(await policyOf('2026-01-01')).to.equal('theirs');
    await es.request('PUT', `/_ilm/policy/${name}`, { policy: { phases: { warm: { min_age: '1d', actions: {} } } } });
    expect(codes(await settle(input(usual)))).to.eql(['LifecyclePolicyTaken']);
    expect(await phases()).to.eql({ warm: { min_age: '1d', actions: {} } });
  });

  it('leaves an index whose policy someone has set to the empty name', async () => {
    await create('2026-01-01', 1, { 'index.lifecycle.name': '' });
    expect(await settle(input(usual))).to.nested.include({
      'pending.length': 0,
      'findings[0].code': 'LifecycleOtherPolicy',
    });
  });

  it('holds back a shorter deleteAfter, and stops deleting when the lifecycle is removed', async () => {
    await create('2026-01-01', 40);
    await settle(input(usual));
    expect(codes(await settle(input({ ...usual, deleteAfter: '30d' })))).to.eql(['LifecycleShorteningHeld']);
    expect((await phases()).delete.min_age).to.equal('60d');
    await settle(input({ ...usual, deleteAfter: '30d', allowDataRemoval: true }));
    expect((await phases()).delete.min_age).to.equal('30d');
    expect((await settle(input(undefined))).status).to.equal(undefined);
    expect(await phases()).to.eql({});
    await create('2026-01-02');
    expect(await policyOf('2026-01-02')).to.equal(undefined);
  });

  it("takes the policy off someone else's index that the template caught", async () => {
    await settle(input(usual));
    await create('2024-eu-2026-01-01');
    expect(await policyOf('2024-eu-2026-01-01')).to.equal(name);
    await settle(input(usual));
    expect(await policyOf('2024-eu-2026-01-01')).to.equal(undefined);
  });

  it('names the cause of a failure without the answer, attaches nothing after it, and heals', async () => {
    await create('2026-01-01');
    const message = async (given) => (await settle(given)).findings[0].message;
    expect(await message(input(usual, { credentials: { password: 'wrong', ca } }))).to.include('401');
    expect(await message(input(usual, { credentials: { password: 'pässword' } }))).to.include('caSecretRef');
    refuse = (request) => (request.startsWith('GET /_template') ? 200 : undefined);
    expect(await message(input(usual))).to.include("not Elasticsearch's");
    refuse = (request) => (request.startsWith('PUT /_ilm') ? 403 : undefined);
    expect(await message(input(usual)))
      .to.include('manage_ilm')
      .and.not.include('private');
    expect(await policyOf('2026-01-01')).to.equal(undefined);
    refuse = () => undefined;
    const dead = `https://127.0.0.1:${await freePort()}`;
    expect(await settle(input(usual, {}, [dead]))).to.nested.include({ 'status.attached': 1, 'findings.length': 0 });
  });
});
