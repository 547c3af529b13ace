import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { readPipelines } from '../../src/cli/read-pipelines.js';
import { FILE_LIMITS } from '../../src/cli/read-yaml.js';
import { readSnapshots } from '../../src/cli/snapshot-file.js';
import { fileWith, manifestWith, pipelineWith, refusal } from './helpers.js';

const clean = readFileSync('examples/backlog.yaml', 'utf8');
const read = (content, namespace?) => readPipelines([fileWith(content)], namespace);
const lineOf = (text) => clean.slice(0, clean.indexOf(text)).split('\n').length;

describe('reading manifests', () => {
  const alike = {
    'a BOM and CRLF': `\uFEFF${clean.replaceAll('\n', '\r\n')}`,
    'blank documents and other kinds': `---\n---\nkind: Secret\napiVersion: v1\n---\n${clean}---\n# end\n`,
    'a List': `apiVersion: v1\nkind: List\nitems:\n- kind: Secret\n-\n${clean.replace(/^/gm, '  ')}`,
  };
  for (const [name, content] of Object.entries(alike))
    it(`reads a file with ${name} as a clean one`, async () => {
      expect(await read(content)).to.deep.equal(await read(clean));
    });

  it('reads scalars as Kubernetes does', async () => {
    const [{ spec }] = await read(
      clean.replace('  logstash:', '  suspend: yes\n  logstash:\n    startFrom: 2030-01-02T00:00:00Z'),
    );
    expect([spec.suspend, spec.logstash.startFrom]).to.deep.equal([true, '2030-01-02T00:00:00Z']);
  });

  it('uses the given namespace only where the manifest has none', async () => {
    const other = JSON.stringify({ ...manifestWith(), metadata: { name: 'b', namespace: 'own' } });
    const pipelines = await read(`${clean}---\n${other}`, 'given');
    expect(pipelines.map(({ metadata }) => metadata.namespace)).to.deep.equal(['given', 'own']);
  });

  const bomb = Array.from({ length: 9 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`).join('\n');
  const refused = {
    'a wrong unit': [
      clean.replace('10k/s', '10k/sec'),
      `.yaml:${lineOf('threadRate')}:5: spec.capacity.threadRate: must be a rate`,
    ],
    'a fault in a later document': [
      `a: 1\n---\n${clean.replace('None', 'none')}`,
      `.yaml:${lineOf('ordering') + 2}:7: spec.topics[0].ordering`,
    ],
    'a missing field': [
      clean.replace('      ordering: None\n', ''),
      `.yaml:${lineOf('- pattern')}:7: spec.topics[0].ordering: is missing`,
    ],
    'a kind in another case': [clean.replace('kind: SyncPipeline', 'kind: syncpipeline'), 'kind: must be SyncPipeline'],
    'another version': [clean.replace('v1alpha1', 'v1'), 'apiVersion: must be syncpipeline.dev/v1alpha1'],
    'only other kinds': ['kind: Pipeline\n---\nkind: Pod', 'kind: SyncPipeline, only Pipeline and Pod'],
    'one pipeline twice': [`${clean}---\n${clean}`, 'default/shop-logs is given twice'],
    'a repeated key': [`${clean}spec: {}\n`, 'spec is given twice'],
    'a template': [clean.replace('name: shop-logs', 'name: {{ .Release.Name }}'), 'render it first'],
    tabs: [clean.replace('  kafka:', '\tkafka:'), `.yaml:${lineOf('  kafka:')}:1: is not valid YAML: Tabs`],
    'a no-break space': [clean.replace('apiVersion: ', 'apiVersion:\u00a0'), ':3:12: has a no-break'],
    'UTF-16': [Buffer.from(`\uFEFF${clean}`, 'utf16le'), 'save it as UTF-8'],
    'too long a list': ['- 1\n'.repeat(FILE_LIMITS.items + 1), 'the limit of 100000 items'],
    'too many bytes': [Buffer.alloc(FILE_LIMITS.bytes + 1, '#'), 'larger than the limit of 8MiB'],
    'deep nesting': ['['.repeat(1_000_000), 'deeper than the limit of 64 levels'],
    'aliases that multiply': [`a0: &a0 [x]\n${bomb}`, 'alias count'],
    'an alias of itself': [clean.replace('  logstash:', '  logstash:\n    podTemplate: &a {b: *a}'), 'holds itself'],
  };
  for (const [name, [content, message]] of Object.entries(refused))
    it(`refuses ${name}`, async () => expect(await refusal(read(content))).to.include(message));

  it('names a file that is missing, or is a folder', async () => {
    expect(await refusal(readPipelines(['nowhere.yaml']))).to.equal('nowhere.yaml: there is no such file');
    expect(await refusal(readPipelines(['examples']))).to.include('it is a folder');
  });
});

describe('reading snapshots', () => {
  const refused = {
    '': 'is empty',
    'topics: [{name: a, partitions: 3, lag: [1, 2]}]': ':1:35: topics[0].lag: has 2 entries',
    'topics: [{name: a, partitions: 3, lag: -1}]': 'topics[0].lag: must be a whole number such as',
    'topics: [{name: a, partitions: 3, rate: 100}]': 'topics[0].rate: must be a rate such as',
    'topics: [{name: a, partition: 3}]': 'did you mean partitions?',
    'topics: [{name: a, partitions: 1}, {name: a, partitions: 1}]': 'a is listed twice',
    [clean]: 'is not a known field',
  };
  for (const [content, message] of Object.entries(refused))
    it(`says ${message}`, async () => expect(await refusal(readSnapshots(fileWith(content)))).to.include(message));

  it('gives each pipeline its own, where a file holds several', async () => {
    const text = (key, name) => `pipeline: ${key}\ntopics: [{name: ${name}, partitions: 1}]\n`;
    const snapshotFor = await readSnapshots(fileWith(`${text('x/y', 'a')}---\n${text('default/logs', 'b')}`));
    expect(snapshotFor(pipelineWith()).topics[0].name).to.equal('b');
  });
});
