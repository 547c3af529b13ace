import { readdirSync } from 'node:fs';
import { expect } from 'chai';
import fc from 'fast-check';
import { parse } from 'yaml';
import { parseConfig, pluginsOf } from '../../../src/api/logstash-syntax/index.js';
import { childName, labelValue } from '../../../src/core/model/names.js';
import { renderWorkload } from '../../../src/core/logstash/workloads.js';
import { pipelineOf } from '../groups/world.js';

const reader = { group: 'Orders.EU_v2', topics: ['Orders.EU_v2'], replicas: 2, threadsPerPod: 3 };
function render(spec = {}) {
  const { configMap, deployment } = renderWorkload(pipelineOf(spec), reader, {});
  const { template } = deployment.spec;
  return { config: configMap.data['logstash.conf'], configMap, template, container: template.spec.containers[0] };
}
const withContainer = (container) =>
  render({ logstash: { podTemplate: { spec: { containers: [{ name: 'logstash', ...container }] } } } }).container;

describe('rendering', () => {
  it('reads committed records only, by round robin, and creates no topic', () => {
    const [input] = pluginsOf(parseConfig(render().config)[0].body);
    expect(Object.fromEntries(input.attributes.map(({ name, value }) => [name, value.text]))).to.include({
      group_id: 'ls.sp.Orders.EU_v2',
      consumer_threads: '3',
      isolation_level: 'read_committed',
      partition_assignment_strategy: 'round_robin',
      auto_create_topics: 'false',
    });
  });

  for (const codec of ['json', '"json"', 'json { charset => "UTF-8" }', 'json {}'])
    it(`keeps the codec ${codec} from doubling each document`, () => {
      const [input] = pluginsOf(parseConfig(render({ logstash: { codec } }).config)[0].body);
      const [first] = input.attributes.find(({ name }) => name === 'codec').value.attributes;
      expect([first.name, first.value.text]).to.deep.equal(['ecs_compatibility', 'disabled']);
    });

  it("mounts every Ruby file beside the user's own plugins, and sets nothing of x-pack", () => {
    const files = readdirSync(new URL('../../../src/core/logstash/plugins', import.meta.url), { recursive: true });
    const { template, configMap } = render({ logstash: { settings: { 'path.plugins': '/mine' } } });
    const { items } = template.spec.volumes.find(({ name }) => name === 'syncpipeline-plugins').configMap;
    expect(items.map(({ path }) => path)).to.have.members(files.filter((file) => file.endsWith('.rb')));
    expect(configMap.data).to.have.keys('logstash.yml', 'logstash.conf', ...items.map(({ key }) => key));
    expect(parse(configMap.data['logstash.yml'])['path.plugins']).to.eql(['/etc/syncpipeline/plugins', '/mine']);
    expect(configMap.data['logstash.yml']).not.to.include('xpack');
  });

  const hosts = ['http://es'];
  for (const [what, workers, ordering, spec] of [
    ['record ids', 4, 'Key', {}],
    ['an id format', 1, 'Key', { elasticsearch: { hosts, documentId: '%{id}' } }],
    ['an id format', 4, 'None', { elasticsearch: { hosts, documentId: '%{id}' } }],
    ['a raw output', 1, 'Key', { logstash: { output: 'stdout {}', settings: { 'pipeline.workers': 8 } } }],
    ['aggregate', 1, 'Key', { logstash: { filter: 'if [a] { aggregate {} }' } }],
    ['Ruby with state', 1, 'Key', { logstash: { filter: 'ruby { code => "@n += 1" }' } }],
    [
      'Ruby without',
      4,
      'Key',
      { logstash: { filter: `ruby { code => 'event.get("[@metadata][a]") + event.get("@version")' }` } },
    ],
    ['pipeline.ordered', 1, 'None', { logstash: { settings: { 'pipeline.ordered': true } } }],
  ])
    it(`runs ${workers} workers for ordering ${ordering} with ${what}`, () => {
      const settings = parse(render({ topics: [{ pattern: '.*', ordering }], ...spec }).configMap.data['logstash.yml']);
      expect([settings['pipeline.workers'], settings['pipeline.ordered']]).to.eql([
        workers,
        workers === 1 ? 'true' : undefined,
      ]);
    });

  it('refuses what would end Logstash at each start', () => {
    const settings = { 'pipeline.ordered': true, 'pipeline.workers': 4 };
    expect(() => render({ logstash: { settings } })).to.throw('must be 1 beside pipeline.ordered');
    const output = 'if [a] { elasticsearch { hosts => "http://es" api_key => "${KEY}" } }';
    expect(() => render({ logstash: { output } })).to.throw('only over TLS');
  });

  it('matches the heap to the memory, and keeps the request within the limit', () => {
    const heap = ({ env }) => env.find(({ name }) => name === 'LS_JAVA_OPTS').value;
    expect(heap(render().container)).to.equal('-Xms1024m -Xmx1024m');
    const small = withContainer({ resources: { limits: { memory: '1.5Gi', cpu: '500m' } } });
    expect(heap(small)).to.equal('-Xms768m -Xmx768m');
    expect(small.resources.requests).to.deep.equal({ memory: '1.5Gi', cpu: '500m' });
    expect(heap(withContainer({ env: [{ name: 'LS_JAVA_OPTS', value: '-Xmx3g' }] }))).to.equal('-Xmx3g');
  });

  it('lets no podTemplate hide what a pod reads', () => {
    const metadata = { labels: null, annotations: { 'syncpipeline.dev/topics': 'x', mine: 'y' } };
    const { template } = render({ logstash: { podTemplate: { metadata } } });
    expect(template.metadata.annotations).to.include({ 'syncpipeline.dev/topics': 'Orders.EU_v2', mine: 'y' });
    expect(template.metadata.labels).to.include({ 'syncpipeline.dev/pipeline': 'logs' });
  });

  it('passes a password by reference, and settings as YAML 1.1 reads them', () => {
    const elasticsearch = { hosts: ['https://es'], username: 'u', passwordSecretRef: { name: 'es' } };
    const { config, configMap, container } = render({ elasticsearch, logstash: { settings: { 'node.name': 'no' } } });
    expect(config).to.include('password => "${SYNCPIPELINE_ES_PASSWORD}"');
    expect(container.env.at(-1).valueFrom).to.deep.equal({ secretKeyRef: { name: 'es', key: 'password' } });
    expect(parse(configMap.data['logstash.yml'], { version: '1.1' })['node.name']).to.equal('no');
  });

  it('gives any legal topic name a valid Kubernetes name of its own', () => {
    const topic = fc.stringMatching(/^[a-zA-Z0-9._-]{1,249}$/, { size: 'max' });
    const property = fc.property(topic, (name) => {
      const twins = new Set([name, name.toUpperCase(), name.replaceAll('.', '_'), `${name.slice(0, -1)}.`]);
      const names = [...twins].map((twin) => childName('p'.repeat(253), twin));
      expect(new Set(names).size).to.equal(twins.size);
      expect(new Set([...twins].map(labelValue)).size).to.equal(twins.size);
      for (const each of names) expect(each).to.match(/^[a-z0-9]([-a-z0-9]{0,45}[a-z0-9])?$/);
      expect(labelValue(name)).to.match(/^[a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?$/);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
    expect(childName('a-b', 'c')).not.to.equal(childName('a', 'b-c'));
  });
});
