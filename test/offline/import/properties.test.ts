import { expect } from 'chai';
import fc from 'fast-check';
import { parsePipeline } from '../../../src/api/parse.js';
import { pipelineConfig } from '../../../src/core/logstash/config.js';
import { attempt, conf, imported, largeConf } from './helpers.js';

const textOf = (pieces: string[], maxLength = 8) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((parts) => parts.join(''));

const AWKWARD = [
  'a',
  'on',
  '1',
  ' ',
  "'",
  '#',
  '{',
  '}',
  '[',
  ']',
  '\\x',
  '/',
  '=>',
  ',',
  ': ',
  '$',
  '%',
  '订单',
  '😀',
];
const plain = textOf(AWKWARD).filter((text) => !text.includes('${'));
const name = textOf(['a', 'no', 'Z', '0', '.x', '-', '_']);
const string = textOf([...AWKWARD, '\n', '\n  ', '\t', '\\"', '\n---\n']).filter((text) => !text.includes('${'));
const { statement } = fc.letrec<{ statement: string }>((tie) => ({
  statement: fc.oneof(
    { maxDepth: 3 },
    string.map((text) => `mutate { add_tag => ["${text}"] }`),
    plain.map((text) => `# ${text}\ndrop {}`),
    fc.tuple(string, tie('statement')).map(([text, body]) => `if [a] == "${text}" or [b] =~ /}#"/ {\n  ${body}\n}`),
  ),
}));
const block = fc.array(statement, { minLength: 1, maxLength: 3 }).map((statements) => `${statements.join('\n')}\n`);

describe('import, for any input', () => {
  it('gives back what was rendered', () => {
    const specs = fc.record({
      servers: fc.array(
        name.map((host) => `${host}:9092`),
        { minLength: 1, maxLength: 3 },
      ),
      topics: fc.uniqueArray(name, { minLength: 1, maxLength: 4 }),
      groupId: plain,
      codec: fc.constantFrom('plain', 'line { format => "}" }'),
      index: textOf(['a', 'on', '1', '订单', "'", '%{[A][b]}', '%{+YYYY.MM}']).map((end) => `app-${end}`),
      filter: block,
      output: block,
    });
    fc.assert(
      fc.property(specs, ({ servers, topics, index, ...logstash }) => {
        const spec = {
          mode: 'Observe',
          kafka: { bootstrapServers: servers },
          topics: topics.map((topic) => ({ name: topic, ordering: 'None' })),
          logstash,
          elasticsearch: { hosts: ['https://es:9200'], index },
        };
        const parsed = parsePipeline({
          apiVersion: 'syncpipeline.dev/v1alpha1',
          kind: 'SyncPipeline',
          metadata: { name: 'a' },
          spec,
        });
        if ('issues' in parsed) expect.fail(JSON.stringify(parsed.issues));
        const rendered = pipelineConfig(parsed.pipeline, { group: 'main', topics, replicas: 1, threadsPerPod: 1 });
        const stock = rendered
          .replace('syncpipeline_kafka', 'kafka')
          .replace(/filter \{\n {2}syncpipeline_id[^}]*\}\n\}\n/, '')
          .replace(/^ {4}(record_\w+|rejected_index|owner|ready_\w+|retry_max_interval) => .*\n/gm, '');
        expect(imported(stock).spec).to.eql(spec);
      }),
      { seed: 6, numRuns: 60 },
    );
  });

  const SAMPLES = {
    'logstash.conf': largeConf(1),
    'logstash.yml': 'pipeline:\n  workers: &a 2\n  batch: {size: *a}\n',
    'pipelines.yml': '- pipeline.id: a\n  path.config: "/etc/{logstash,b}.conf"\n',
    'instance.properties': [
      'canal.instance.master.address=db:3306',
      'canal.instance.dbUsername=canal',
      'canal.instance.filter.regex=a\\\\..*',
      'canal.instance.filter.black.field=a.b:c',
      'canal.mq.dynamicTopic=logs:a.b',
      'canal.mq.topic=logs',
    ].join('\n'),
  };
  for (const [path, sample] of Object.entries(SAMPLES)) {
    it(`ends in valid manifests or a located refusal, whatever is done to ${path}`, () => {
      const insert = fc.oneof(
        fc.string({ unit: 'binary', maxLength: 4 }),
        textOf([...'"\'{}[]()\\#\n\r:,*?&!$', '${A}', ''], 3),
      );
      const edits = fc.array(fc.tuple(fc.nat(sample.length), fc.nat(4), insert), { minLength: 1, maxLength: 3 });
      const outcomes = new Set();
      fc.assert(
        fc.property(edits, (changes) => {
          const text = changes.reduce((done, [at, cut, put]) => done.slice(0, at) + put + done.slice(at + cut), sample);
          const files = { 'logstash.conf': conf(), [path]: text };
          const result = attempt(files);
          outcomes.add('refusal' in result);
          if ('refusal' in result) expect(result.refusal).to.match(/^[a-z.]+:\d+(:\d+)?: |^there is no kafka input/);
          else imported(files);
        }),
        { seed: 6, numRuns: 60 },
      );
      expect(outcomes).to.include(false);
    });
  }
});
