import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parsePipeline } from '../../src/api/parse.js';
import { documents } from '../cluster/kubernetes.js';
import { chart } from '../cluster/operator.js';
import { repository } from '../cluster/process.js';
import { sharedCluster } from '../cluster/shared.js';
import { waitFor } from '../cluster/wait.js';

const examples = join(repository, 'examples');
const read = (name) => documents(readFileSync(join(examples, name), 'utf8'));
const refusalOf = (request) =>
  request.then(
    () => 'accepted',
    (error) => error.message,
  );

describe('the API server', function () {
  this.timeout(300_000);
  let kubernetes;
  let api;
  let made = 0;
  const manifest = (spec = {}) => {
    const [minimal] = read('minimal.yaml');
    return { ...minimal, metadata: { name: `p${made++}` }, spec: { ...minimal.spec, ...spec } };
  };
  const topic = (fields) => ({ topics: [{ name: 'orders', ordering: 'None', ...fields }] });

  before(async () => {
    ({ kubernetes } = await sharedCluster());
    api = await kubernetes.createNamespace('api-server');
  });
  after(() => api.delete('Namespace', 'api-server'));

  for (const name of readdirSync(examples, { recursive: true, encoding: 'utf8' })) {
    if (!name.endsWith('.yaml') || !read(name).some(({ kind }) => kind === 'SyncPipeline')) continue;
    it(`accepts examples/${name}, and stores what the command reads from the file`, async () => {
      for (const object of read(name).filter(({ kind }) => kind === 'SyncPipeline')) {
        const stored = await api.apply({ ...object, metadata: { name: `p${made++}` } });
        expect(parsePipeline(stored).pipeline.spec).to.deep.equal(parsePipeline(object).pipeline.spec);
        expect(stored.status).to.deep.equal({ observedGeneration: -1 });
      }
    });
  }

  const refused = [
    [topic({ rate: '10k/sec' }), /spec\.topics\[0\]\.rate.*such as 500\/s, 10k\/s or 1M\/min/],
    [topic({ partitions: { min: 9, max: 3 } }), /spec\.topics\[0\]\.partitions.*lower min or raise max/],
    [topic({ ordering: 'none' }), /spec\.topics\[0\]\.ordering.*"None", "Key"/],
    [topic({ pattern: 'a.*' }), /spec\.topics\[0\].*either name or pattern/],
    [topic({ name: 'a b' }), /spec\.topics\[0\]\.name.*such as orders/],
    [{ kafka: { bootstrapServers: ['kafka'] } }, /bootstrapServers\[0\].*such as kafka:9092/],
    [{ capacity: { maxLag: '5 min' } }, /spec\.capacity\.maxLag.*such as 30s, 5m/],
    [{ maxMessageSize: '10MB' }, /spec\.maxMessageSize.*such as 512Ki, 10Mi/],
    [{ logstash: { groupId: 'a.sp.b' } }, /spec\.logstash\.groupId.*such as logstash/],
    [{ elasticsearch: undefined }, /give elasticsearch or logstash\.output/],
  ];
  for (const [spec, message] of refused)
    it(`refuses ${JSON.stringify(spec)}, naming a right value`, async () => {
      expect(await refusalOf(api.create(manifest(spec)))).to.match(message);
    });

  it('refuses another groupId', async () => {
    const { metadata } = await api.create(manifest());
    const edit = api.patch('SyncPipeline', metadata.name, { spec: { logstash: { groupId: 'other' } } });
    expect(await refusalOf(edit)).to.include('cannot change');
  });

  it('treats empty fields and settings of any type as the command does', async () => {
    const settings = { 'pipeline.batch.size': 500, 'pipeline.ordered': false, 'log.level': 'warn', 'log.format': null };
    const object = manifest({ capacity: null, mode: null, logstash: { groupId: 'g', filter: null, settings } });
    const stored = await api.create(object);
    expect(parsePipeline(stored).pipeline.spec).to.deep.equal(parsePipeline(object).pipeline.spec);
  });

  it('checks the most topic entries within its cost limit', async () => {
    const entry = (_, i) => ({ name: `topic-${i}`, ordering: 'None', rate: '10k/s', partitions: { min: 1, max: 6 } });
    const stored = await api.create(manifest({ topics: Array.from({ length: 10_000 }, entry) }));
    expect(stored.spec.topics).to.have.length(10_000);
  });

  it('keeps an unknown field for the operator to name', async () => {
    const { issues } = parsePipeline(await api.create(manifest({ mod: 'Observe' })));
    expect(issues).to.have.length(1);
    expect(issues[0]).to.include({ field: 'spec.mod', message: 'is not a known field: did you mean mode?' });
  });

  it("refuses an unknown field under the chart's policy", async () => {
    const earlier = await api.create(manifest({ mod: 'Observe' }));
    const args = ['template', chart, '--set', 'image.repository=x', '--show-only', 'templates/known-fields.yaml'];
    const [policy, binding] = documents(await kubernetes.helm(args));
    // Other tests share this API server.
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': 'api-server' } };
    await api.apply(policy);
    await api.apply({ ...binding, spec: { ...binding.spec, matchResources: { namespaceSelector } } });

    await waitFor('the policy to act', async () =>
      expect(await refusalOf(api.create(manifest({ mod: 'Observe' })))).to.include(
        'spec.mod is not a known field: use one of mode, suspend,',
      ),
    );
    const topics = [...topic({}).topics, { name: 'b', ordering: 'None', partitions: { minimum: 3 } }];
    const nested = 'spec.topics[].partitions.minimum is not a known field: use one of min, max';
    expect(await refusalOf(api.create(manifest({ topics })))).to.include(nested);
    const { metadata } = await api.create(manifest(topic({ config: { 'retention.ms': '1' } })));
    expect(await refusalOf(api.patch('SyncPipeline', metadata.name, { spec: { topics } }))).to.include(nested);
    await api.patch('SyncPipeline', earlier.metadata.name, { metadata: { annotations: { note: 'still possible' } } });
  });

  it('prints the columns', async () => {
    const { metadata } = await api.create(manifest());
    const status = {
      conditions: [
        { type: 'Ready', status: 'True', reason: 'R', message: '', lastTransitionTime: '2030-01-01T00:00:00Z' },
      ],
      summary: { groups: 3, pods: '3/3', in: '43.3k/s', out: '44k/s', lag: '1.2M', lost: 12 },
      bottleneck: { stage: 'Skew', message: 'm' },
    };
    await api.patch('SyncPipeline', `${metadata.name}/status`, { status });
    const table = await kubernetes.kubectl(['get', 'sp', metadata.name, '--namespace', 'api-server']);
    expect(table.replace(/ +/g, ' ')).to.include(
      `NAME READY GROUPS PODS IN OUT LAG LOST BOTTLENECK AGE\n${metadata.name} True 3 3/3 43.3k/s 44k/s 1.2M 12 Skew`,
    );
  });
});
