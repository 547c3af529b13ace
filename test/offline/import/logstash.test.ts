import { expect } from 'chai';
import { conf, imported, KAFKA, refusal, SINK } from './helpers.js';

const BACKLOG = {
  'logstash.conf': `input {
  kafka {
    bootstrap_servers => "kafka-1:9092, kafka-2:9092"
    # topics => ["xx-order"]
    topics_pattern => "xx-.*"
    consumer_threads => 24
    group_id => "logstash"
    codec => "json"
    decorate_events => true
    auto_offset_reset => "latest"
  }
}
filter {
  # 响应时间
  mutate {
    convert => ["respones-time", "float"]
  }
}
output {
  elasticsearch {
    hosts => ["es:9200"]
    user => ""
    password => ""
    index => "%{[@metadata][topic]}-%{+YYYY-MM-dd}"
  }
}
`,
  'logstash.yml':
    'pipeline.workers: 8\npipeline.output.workers: 8\npipeline:\n  batch:\n    size: 5000\n    delay: 10\n',
};

describe('import of Logstash', () => {
  it('gives the manifest of the backlog', () => {
    const { manifests, printed } = imported(BACKLOG, { namespace: 'logging' });
    expect(manifests).to.have.length(1);
    expect(manifests[0].metadata).to.eql({ name: 'logstash', namespace: 'logging' });
    expect(manifests[0].spec).to.eql({
      mode: 'Observe',
      kafka: { bootstrapServers: ['kafka-1:9092', 'kafka-2:9092'] },
      topics: [{ pattern: 'xx-.*', ordering: 'None' }],
      logstash: {
        groupId: 'logstash',
        codec: 'json',
        settings: { 'pipeline.workers': 8, 'pipeline.batch.size': 5000, 'pipeline.batch.delay': 10 },
        filter: '# 响应时间\nmutate {\n  convert => ["respones-time", "float"]\n}\n',
      },
      elasticsearch: { hosts: ['http://es:9200'], index: '%{[@metadata][kafka][topic]}-%{+YYYY-MM-dd}' },
    });
    expect(printed).to.contain('# topics => ["xx-order"]\n');
  });

  it("reports each of the backlog's faults on its line", () => {
    const { findings, said } = imported(BACKLOG);
    expect(findings.map(({ file, line, code }) => `${file}:${line} ${code}`)).to.eql([
      'logstash.conf:2 OrderingAssumed',
      'logstash.conf:5 PatternReadsSplitTopics',
      'logstash.conf:6 RangeLeavesThreadsIdle',
      'logstash.conf:6 NotCarriedOver',
      'logstash.conf:9 DeprecatedOption',
      'logstash.conf:10 LatestSkipsRecords',
      'logstash.conf:16 FieldLooksMisspelt',
      'logstash.conf:22 EmptyCredentials',
      'logstash.conf:23 EmptyCredentials',
      'logstash.conf:24 OldTopicField',
      'logstash.yml:2 RemovedSetting',
      'logstash.yml:5 LargeBatches',
    ]);
    expect(said('LargeBatches')).to.contain('80,000 events');
  });

  it('gives the same for CRLF, and keeps tabs', () => {
    const crlf = Object.fromEntries(
      Object.entries(BACKLOG).map(([path, text]) => [path, text.replaceAll('\n', '\r\n')]),
    );
    expect(imported(crlf).everything).to.equal(imported(BACKLOG).everything);
    const { spec } = imported(BACKLOG['logstash.conf'].replaceAll('  ', '\t'));
    expect(spec.logstash.filter).to.equal('# 响应时间\nmutate {\n\tconvert => ["respones-time", "float"]\n}\n');
  });

  it("fills in Logstash's defaults, which are not ours", () => {
    const { spec, places } = imported(conf({ input: '', output: 'elasticsearch { index => "on" }' }));
    expect(spec.kafka.bootstrapServers).to.eql(['localhost:9092']);
    expect(spec.topics[0].name).to.equal('logstash');
    expect(spec.logstash).to.eql({ groupId: 'logstash', codec: 'plain' });
    expect(spec.elasticsearch).to.eql({ hosts: ['http://127.0.0.1:9200'], index: 'on' });
    expect(places('LoopbackAddress')).to.eql(['logstash.conf:2', 'logstash.conf:8']);
    expect(places('LatestSkipsRecords')).to.eql(['logstash.conf:2']);
  });

  it('takes a list for a string, a string for a list, and a listener name before a broker', () => {
    const { spec } = imported(
      conf({ input: '"bootstrap_servers" => ["PLAINTEXT://a:1,b:2"] topics => "x" topics => yy' }),
    );
    expect(spec.kafka.bootstrapServers).to.eql(['a:1', 'b:2']);
    expect(spec.topics.map(({ name }) => name)).to.eql(['x', 'yy']);
  });

  it('leaves the inside of a string of several lines alone', () => {
    const filter = 'ruby { code => "\n    x = <<-T\n  a\n    T\n  " }';
    expect(imported(conf({ filter })).spec.logstash.filter).to.equal(`${filter}\n`);
  });

  it("turns the input's type, fields and tags into filters that come first", () => {
    const input = `${KAFKA} type => "app" tags => ["a"] add_field => { "env" => "prod" }`;
    expect(imported(conf({ input, filter: 'drop {}' })).spec.logstash.filter.split('\n')).to.eql([
      '# From the kafka input.',
      'if ![type] { mutate { add_field => { "type" => "app" } } }',
      'mutate { add_field => { "env" => "prod" } }',
      'mutate { add_tag => ["a"] }',
      '',
      'drop {}',
      '',
    ]);
  });

  describe('outputs', () => {
    const asText = {
      'under a condition': `if [a] {\n  ${SINK}\n}`,
      'there are 2': `${SINK}\n${SINK}`,
      'sets pipeline': 'elasticsearch { index => "a" pipeline => "b" }',
      'sets action': 'elasticsearch { index => "a" action => "create" }',
      'names no index': 'elasticsearch { hosts => "es" }',
      'comes from a variable': 'elasticsearch { hosts => "${ES}" index => "a" }',
    };
    for (const [why, output] of Object.entries(asText)) {
      it(`stay as text: ${why}`, () => {
        const { spec, said } = imported(conf({ output: output.replaceAll('\n', '\n  ') }));
        expect(spec).not.to.have.property('elasticsearch');
        expect(spec.logstash.output).to.equal(`${output}\n`);
        expect(said('OutputKeptAsText')).to.contain(why);
      });
    }

    it('become fields beside other outputs', () => {
      const output =
        'elasticsearch { hosts => ["a", "b:1/x"] ssl => true data_stream => true data_stream_dataset => app workers => 1 }\n  stdout {}';
      const { spec } = imported(conf({ output }));
      expect(spec.elasticsearch).to.eql({ hosts: ['https://a:9200', 'https://b:1/x'], dataStream: 'logs-app-default' });
      expect(spec.logstash.output).to.equal('stdout {}\n');
    });

    it('lose the capitals and the options that Logstash cannot run with', () => {
      const output = 'if [a] { elasticsearch { index => "App-%{[Zone]}-%{+YYYY}" flush_size => 9 ilm_policy => "p" } }';
      const { spec, findings } = imported(conf({ output }));
      expect(spec.logstash.output).to.equal(
        'if [a] { elasticsearch { index => "app-%{[Zone]}-%{+YYYY}"  ilm_policy => "p" } }\n',
      );
      expect(findings.map(({ code }) => code)).to.include.members([
        'UppercaseIndex',
        'RemovedSetting',
        'PolicyIgnored',
      ]);
    });

    it('become fields with the index in lower case', () => {
      expect(imported(conf({ output: 'elasticsearch { index => "App" }' })).spec.elasticsearch.index).to.equal('app');
    });

    it('keep [@metadata][topic] where a filter sets it', () => {
      const filter = 'mutate { add_field => { "[@metadata][topic]" => "x" } }';
      const { spec, places } = imported(conf({ filter, output: 'elasticsearch { index => "%{[@metadata][topic]}" }' }));
      expect(spec.elasticsearch.index).to.equal('%{[@metadata][topic]}');
      expect(places('OldTopicField')).to.eql([]);
    });
  });

  describe('ordering is Key', () => {
    const signs = {
      document_id: conf({ output: 'elasticsearch { index => "a" document_id => "%{id}" }' }),
      'an update': conf({ output: 'elasticsearch { index => "a" action => "%{op}" }' }),
      'an aggregate filter': conf({ filter: 'aggregate { task_id => "%{id}" }' }),
      'a multiline codec': conf({ input: `${KAFKA} codec => multiline { what => previous }` }),
      "Canal's fields": conf({ filter: 'if [isDdl] { drop {} }' }),
      "a topic's name": conf({ input: 'topics => ["shop_binlog"]' }),
      'one worker': { 'a.conf': conf(), 'logstash.yml': 'pipeline.workers: 1' },
      'pipeline.ordered': { 'a.conf': conf(), 'logstash.yml': 'pipeline: {ordered: true}' },
    };
    for (const [name, files] of Object.entries(signs)) {
      it(`with ${name}`, () => {
        const { spec, places } = imported(files);
        expect(spec.topics[0].ordering).to.equal('Key');
        expect(places('OrderingKept')).to.have.length(1);
      });
    }
  });

  describe('lists what it leaves out', () => {
    const cases: [string, Parameters<typeof imported>[0], string][] = [
      ['an unknown option', conf({ input: `${KAFKA} client_rack => "a"` }), 'warning client_rack is not'],
      ['read_committed', conf({ input: `${KAFKA} isolation_level => read_committed` }), 'error isolation_level'],
      ['a schema registry', conf({ input: `${KAFKA} schema_registry_url => "http://r"` }), 'error schema_registry_url'],
      ['topics beside a pattern', conf({ input: `${KAFKA} topics_pattern => "a"` }), 'warning topics is not'],
      ['headers', conf({ filter: 'if [@metadata][kafka][headers][a] {}' }), 'error Reading record headers'],
      ['the original', conf({ filter: 'kv { source => "[event][original]" }' }), 'warning [event][original]'],
      ['another input', `input { beats { port => 1 } }\n${conf()}`, 'warning The beats input'],
      ['another pipeline', conf({ output: 'pipeline { send_to => ["b"] }' }), 'error The pipeline that'],
      ['a disk queue', { 'a.conf': conf(), 'logstash.yml': 'queue.type: persisted' }, 'warning queue.type'],
      [
        'escapes that a string uses',
        { 'a.conf': conf({ filter: 'csv { separator => "\\t" }' }), 'logstash.yml': 'config.support_escapes: true' },
        'error config.support_escapes',
      ],
    ];
    for (const [name, files, expected] of cases) {
      it(name, () => expect(imported(files).said('NotCarriedOver')).to.contain(expected));
    }

    it('and what the pods need', () => {
      const { places } = imported(conf({ filter: 'ruby { path => "/a.rb" }', output: 'opensearch {}' }));
      expect([...places('FileNeeded'), ...places('ImageNeeded')]).to.eql(['logstash.conf:5', 'logstash.conf:8']);
    });
  });

  describe('variables', () => {
    const text = conf({ input: 'bootstrap_servers => "${KAFKA}" topics => "[${TOPICS}]" group_id => "${GROUP:g}"' });

    it('are asked for all at once', () => {
      expect(refusal(text)).to.equal(
        'logstash.conf:2: the manifest needs the value of KAFKA and TOPICS: import with --env KAFKA=VALUE --env TOPICS=VALUE',
      );
    });

    it('take their value or, with a warning, their default', () => {
      const { spec, said } = imported(text, { env: new Map(Object.entries({ KAFKA: 'k:1', TOPICS: 'a,b' })) });
      expect([spec.kafka.bootstrapServers, spec.topics.map(({ name }) => name)]).to.eql([['k:1'], ['a', 'b']]);
      expect(spec.logstash.groupId).to.equal('g');
      expect(said('VariableDefaultUsed')).to.contain('--env GROUP=VALUE');
    });

    it('in a filter are given to the pods', () => {
      const filter = 'mutate { add_tag => ["${ZONE}", "${RACK}", "${HOSTNAME}"] }';
      const { spec } = imported(conf({ filter }), { env: new Map([['ZONE', 'eu']]) });
      expect(spec.logstash.filter).to.equal(`${filter}\n`);
      expect(spec.logstash.podTemplate.spec.containers[0].env).to.eql([
        { name: 'ZONE', value: 'eu' },
        { name: 'RACK', valueFrom: { secretKeyRef: { name: 'logstash-credentials', key: 'RACK' } } },
      ]);
    });
  });

  describe('refuses', () => {
    const cases: [string, Parameters<typeof refusal>[0], string][] = [
      ['a syntax error', conf({ filter: 'mutate { a = 1 }' }), 'logstash.conf:5:14: expected "=>", found "="'],
      [
        'a variable without quotes',
        conf({ input: 'topics => ${T}' }),
        ':2:21: expected a value, found "$": a variable goes',
      ],
      ['an empty file', '', 'there is no kafka input in logstash.conf'],
      ['no kafka input', 'input { stdin {} } output { kafka {} }', 'there is no kafka input in logstash.conf'],
      ['no output', 'input { kafka {} }', 'logstash.conf:1: this kafka input has no output'],
      ['ZooKeeper', conf({ input: 'zk_connect => "z:2181"' }), 'logstash.conf:2: zk_connect and topic_id are from'],
      ['Kerberos', conf({ input: 'security_protocol => SASL_SSL' }), 'logstash.conf:2: SASL mechanism GSSAPI'],
      [
        'a lookahead',
        conf({ input: '\ntopics_pattern => "(?!a).*"' }),
        'logstash.conf:3: cannot become a valid manifest',
      ],
      ['bad YAML', { 'a.conf': conf(), 'logstash.yml': 'a: 1\n b: [' }, 'logstash.yml:1:4: not valid YAML'],
      [
        'YAML that holds no settings',
        { 'a.conf': conf(), 'logstash.yml': 'workers=8' },
        'logstash.yml:1:1: expected settings',
      ],
    ];
    for (const [name, files, expected] of cases) it(name, () => expect(refusal(files)).to.contain(expected));
  });
});
