import { expect } from 'chai';
import { conf, imported, refusal, SINK } from './helpers.js';

const inputs = (...options: string[]) =>
  `input {\n${options.map((text) => `kafka { bootstrap_servers => "k:1" ${text} }\n`).join('')}}\noutput { ${SINK} }`;
const group = (id: string) => conf({ input: `group_id => "${id}"` });
const groupIds = (manifests) => manifests.map(({ metadata, spec }) => `${metadata.name}: ${spec.logstash.groupId}`);

describe('import of several inputs and files', () => {
  it('gives each group a pipeline with all filters and outputs', () => {
    const text = `${inputs('group_id => "A_1" topics => "a"', 'group_id => "a.1" topics_pattern => "a|b"')} filter { drop {} }`;
    const { manifests, places } = imported(text, { name: 'shop' });
    expect(groupIds(manifests)).to.eql(['shop-a-1: A_1', 'shop-a-1-2: a.1']);
    for (const { spec } of manifests)
      expect([spec.logstash.filter, spec.elasticsearch.index]).to.eql(['drop {}\n', 'logs']);
    expect(places('TopicReadTwice')).to.eql(['logstash.conf:3']);
  });

  it('joins the inputs of one group, each marking its own topics', () => {
    const { manifests, spec } = imported(
      inputs('topics => ["a", "b"] tags => xx', 'topics_pattern => "c.*" tags => yy'),
    );
    expect(manifests).to.have.length(1);
    expect(spec.topics.map(({ name, pattern }) => name ?? pattern)).to.eql(['a', 'b', 'c.*']);
    const topic = '[@metadata][kafka][topic]';
    expect(spec.logstash.filter)
      .to.contain(`if ${topic} == "a" or ${topic} == "b" {\n  mutate { add_tag => xx }\n}`)
      .and.contain(`if ${topic} =~ /^(?:c.*)$/ {\n  mutate { add_tag => yy }\n}`);
  });

  it('keeps one group id on two clusters apart', () => {
    const text = conf() + 'input { kafka { bootstrap_servers => "other:9092" } }';
    expect(groupIds(imported(text).manifests)).to.eql(['logstash: logstash', 'logstash-2: logstash']);
  });

  it('says why one group cannot have two codecs, or two pipelines', () => {
    expect(imported(inputs('codec => json', 'codec => "json"', 'codec => json { }')).spec.logstash.codec).to.equal(
      'json',
    );
    expect(refusal(inputs('codec => json', ''))).to.contain(
      'logstash.conf:3: this kafka input shares group logstash with the one at logstash.conf:2, but has another codec',
    );
    const list = '- {pipeline.id: a, path.config: a.conf}\n- {pipeline.id: b, path.config: b.conf}';
    expect(refusal({ 'pipelines.yml': list, 'a.conf': conf(), 'b.conf': conf() })).to.contain('is in another pipeline');
  });

  it("joins a folder's files in the order of their names", () => {
    const { spec } = imported({
      'conf.d/20.conf': 'filter { second {} }',
      'conf.d/30.conf': conf(),
      'conf.d/10.conf': 'filter { first {} } # no newline',
    });
    expect(spec.logstash.filter).to.equal('first {}\n\nsecond {}\n');
  });

  it('follows pipelines.yml to copies of its files, with settings for each', () => {
    const { manifests, places } = imported({
      'x/Logstash.YML': '---\npipeline.workers: 2\n---\n',
      'x/pipelines.yml': [
        '- {pipeline.id: web, path.config: "/etc/logstash/web/*.{conf,cfg}", pipeline.workers: 1}',
        '- {pipeline.id: app, path.config: /etc/logstash/app/}',
        '- {pipeline.id: gone, path.config: /etc/logstash/gone/*.conf}',
        '- pipeline.id: inline',
        '  config.string: |',
        '    input { kafka { group_id => "i" } }',
        '    output { stdout {} }',
      ].join('\n'),
      'x/web/in.cfg': group('w'),
      'x/app/in.conf': group('a'),
      'x/old.conf': group('o'),
    });
    expect(groupIds(manifests)).to.eql(['web: w', 'app: a', 'inline: i']);
    expect(manifests.map(({ spec }) => spec.logstash.settings['pipeline.workers'])).to.eql([1, 2, 2]);
    expect(manifests.map(({ spec }) => spec.topics[0].ordering)).to.eql(['Key', 'None', 'None']);
    expect(places('NotCarriedOver')).to.eql(['x/old.conf:1', 'x/pipelines.yml:3']);
    expect(places('LatestSkipsRecords')).to.include('x/pipelines.yml:6');
  });

  it("gives a lone pipeline's folder all the files", () => {
    for (const path of ['/usr/share/logstash/pipeline', '/etc/logstash/conf.d/*.conf']) {
      const files = { 'pipelines.yml': `- {pipeline.id: main, path.config: "${path}"}`, 'mine.conf': group('g') };
      expect(groupIds(imported(files).manifests)).to.eql(['g: g']);
    }
  });

  it('refuses more inputs, or more repeated text, than its limits', () => {
    const many = (count: number) => inputs(...Array.from({ length: count }, (_, i) => `group_id => "g${i}"`));
    expect(refusal(many(101))).to.contain('101 kafka inputs are more than the limit of 100');
    expect(refusal(`${many(50)} filter { # ${'x'.repeat(100_000)}\n}`)).to.contain('the limits are 100 and 4194304');
  });
});
