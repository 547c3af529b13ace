import { expect } from 'chai';
import { attempt, conf, imported, KAFKA } from './helpers.js';

const SECRET = 'Tr0ub4dor';
const ref = (key: string) => ({ name: 'logstash-credentials', key });

describe('import of credentials', () => {
  it('turns the logins for Kafka and Elasticsearch into references', () => {
    const { spec, everything, places } = imported(
      conf({
        input: `${KAFKA} security_protocol => SASL_SSL sasl_mechanism => "SCRAM-SHA-512"
          sasl_jaas_config => "x.ScramLoginModule required username='logs' password='${SECRET}';"
          ssl_truststore_location => "/t.jks" ssl_truststore_password => "${SECRET}" ssl_keystore_location => "/k.jks"`,
        output: `elasticsearch { hosts => "https://es" index => "a" user => "writer" password => "${SECRET}" cacert => "/ca" }`,
      }),
    );
    expect(spec.kafka.sasl).to.eql({
      mechanism: 'SCRAM-SHA-512',
      username: 'logs',
      passwordSecretRef: ref('kafka-password'),
    });
    expect(spec.kafka.tls).to.eql({
      caSecretRef: ref('kafka-ca.crt'),
      clientSecretRef: { ...ref('kafka-client.key'), certificateKey: 'kafka-client.crt' },
    });
    expect(spec.elasticsearch).to.deep.include({
      username: 'writer',
      passwordSecretRef: ref('elasticsearch-password'),
      caSecretRef: ref('elasticsearch-ca.crt'),
    });
    expect(places('SecretNeeded')).to.have.length(6);
    expect(everything).not.to.contain(SECRET);
  });

  it('takes a login out of a host', () => {
    const { spec, everything } = imported(
      conf({ output: `elasticsearch { hosts => "http://me:${SECRET}@es" index => "a" }` }),
    );
    expect(spec.elasticsearch).to.deep.include({ hosts: ['http://es:9200'], username: 'me' });
    expect(everything).not.to.contain(SECRET);
  });

  it('is an error where the Kafka user is in another file', () => {
    const input = `${KAFKA} security_protocol => SASL_PLAINTEXT sasl_mechanism => PLAIN jaas_path => "/jaas"`;
    expect(imported(conf({ input })).said('UserUnknown')).to.match(/^error .*kafka\.sasl\.username/);
  });

  const inText = [
    'elasticsearch { password => "@" }',
    "elasticsearch { api_key => '@' }",
    'elasticsearch { cloud_auth => "@" }',
    'elasticsearch { hosts => ["https://me:@@es:9200"] }',
    'http { headers => { "Authorization" => "@" } }',
    'http { headers => ["Authorization", "Bearer @"] }',
    'http { url => "https://robot/send?access_token=@&a=1" }',
    'jdbc { connection_string => "jdbc:mysql://db/a?user=me&password=@" }',
    'kafka { sasl_jaas_config => "@" }',
    's3 { secret_access_key => "@" }',
    'fingerprint { key => "@" }',
    `ruby { code => 'Redis.new(:password => "@")' }`,
    'exec { command => "sh -c \\"curl http://a -u me:@\\"" }',
  ];
  for (const template of inText) {
    it(`puts a variable in ${template}`, () => {
      const { spec, everything } = imported(conf({ output: `if [a] { ${template.replace('@', SECRET)} }` }));
      const [{ name, valueFrom }] = spec.logstash.podTemplate.spec.containers[0].env;
      expect(spec.logstash.output).to.equal(`if [a] { ${template.replace('@', `\${${name}}`)} }\n`);
      expect(valueFrom.secretKeyRef).to.eql(ref(name));
      expect(everything).not.to.contain(SECRET);
    });
  }

  it('gives different passwords different keys, and equal ones the same', () => {
    const output = ['one1', 'two2', 'one1'].map((password) => `redis { password => ${password} }`).join(' ');
    expect(imported(conf({ output })).spec.logstash.output.match(/"\$\{\w+\}"/g)).to.eql([
      '"${SECRET_REDIS_PASSWORD}"',
      '"${SECRET_REDIS_PASSWORD__2}"',
      '"${SECRET_REDIS_PASSWORD}"',
    ]);
  });

  const elsewhere: Record<string, Parameters<typeof attempt>> = {
    'a default': [conf({ output: `redis { password => "\${A:${SECRET}}" }` })],
    'the default of a secret variable': [conf({ output: `http { url => "http://a/\${API_TOKEN:${SECRET}}" }` })],
    'a value from --env': [conf({ output: 'redis { password => "${A}" }' }), { env: new Map([['A', SECRET]]) }],
    'a URL from --env': [conf({ output: 'http { url => "${A}" }' }), { env: new Map([['A', `http://a:${SECRET}@b`]]) }],
    'a commented-out option': [conf({ filter: `# password => "${SECRET}"` })],
    'a commented-out host': [`# hosts => ["http://a:${SECRET}@b"]\n${conf()}`],
    'a Chinese comment': [conf({ filter: `# 密码：${SECRET}` })],
    'a comment that repeats it': [conf({ output: `redis { password => "${SECRET}" } # as ever, ${SECRET}.` })],
    'another input': [`input { jdbc { jdbc_password => "${SECRET}" } } # ${SECRET}\n${conf()}`],
    'logstash.yml': [{ 'a.conf': conf(), 'logstash.yml': `xpack.monitoring.elasticsearch.password: ${SECRET}` }],
    'broken YAML': [{ 'a.conf': conf(), 'logstash.yml': `password: |${SECRET}` }],
    'an alias in YAML': [{ 'a.conf': conf(), 'logstash.yml': `password: *${SECRET}` }],
    'a syntax error': [conf({ output: `redis { password ${SECRET} }` })],
  };
  for (const [name, args] of Object.entries(elsewhere)) {
    it(`prints none from ${name}`, () => expect(JSON.stringify(attempt(...args))).not.to.contain(SECRET));
  }

  it('leaves field names, patterns and plain words alone', () => {
    const filter = [
      '# See www.elastic.co, where elastic explains the token bucket.',
      'mutate { rename => { "password" => "pw" } gsub => ["message", "&password=[^&]+", ""] remove_field => ["token"] }',
      'mutate { add_field => { "token" => "%{[a]}" } replace => { "password" => "***" } }',
      'grok { match => { "message" => "token=\'%{WORD:token}\'" } }',
      `ruby { code => 'event.set("password", event.get("token"))' }`,
    ].join('\n');
    const output = 'elasticsearch { index => "a" user => "elastic" password => "elastic" }';
    expect(imported(conf({ filter: filter.replaceAll('\n', '\n  '), output })).spec.logstash.filter).to.equal(
      `${filter}\n`,
    );
  });
});
