import { expect } from 'chai';
import { attempt, conf, imported, refusal, SINK } from './helpers.js';

const SERVER = `canal.serverMode = kafka
canal.destinations = shop
canal.admin.port = 11110
kafka.acks = 1
kafka.max.request.size = 1048576
kafka.linger.ms = 5
kafka.batch.size = 16384
canal.zkServers = zk:2181
`;
const INSTANCE = `# 数据库
canal.instance.master.address = mysql:3306
canal.instance.dbUsername = canal
canal.instance.dbPassword = Tr0ub4dor
canal.mq.topic = rows
`;

const files = ({ server = '', instance = '', topics = 'topics_pattern => ".*"' } = {}) => ({
  'logstash.conf': conf({ input: `bootstrap_servers => "k:1" codec => json ${topics}` }),
  'canal.properties': SERVER + server,
  'shop/instance.properties': INSTANCE + instance.replaceAll('\\', '\\\\'),
});

describe('import of Canal', () => {
  it('has the operator run it, and leaves the documents as they were', () => {
    const { spec, everything, said } = imported(files({ instance: 'canal.instance.filter.regex = shop\\..*' }));
    expect(spec.canal).to.eql({
      mysql: {
        address: 'mysql:3306',
        username: 'canal',
        passwordSecretRef: { name: 'logstash-credentials', key: 'mysql-password' },
      },
      tables: [{ match: 'shop\\..*', topic: 'rows' }],
      settings: { 'kafka.linger.ms': 5 },
    });
    expect(spec.topics[0].ordering).to.equal('Key');
    expect(spec.logstash.output).to.equal(`${SINK}\n`);
    expect(spec).not.to.have.property('elasticsearch');
    expect(said('CanalTakeover')).to.contain('canal.startFrom');
    expect(said('NotCarriedOver')).to.contain('canal.zkServers');
    expect(everything).not.to.contain('Tr0ub4dor');
  });

  it('reports unsafe values on their line, and unsafe defaults on the first', () => {
    const { places, said } = imported(files());
    expect(places('CanalAdminOpen')).to.eql(['canal.properties:3']);
    expect(places('CanalRequestLimit')).to.eql(['canal.properties:5']);
    expect(places('CanalMayLoseRows')).to.eql([
      'canal.properties:1',
      'canal.properties:4',
      'shop/instance.properties:1',
    ]);
    expect(said('CanalReloadBroken')).to.contain('canal.auto.scan is true by default');
    expect(places('CanalSendsStatements')).to.have.length(2);
    expect(places('CanalMayMisreadRows')).to.have.length(3);
  });

  it('finds no fault with safe settings', () => {
    const server = `canal.admin.port=\nkafka.acks=all\nkafka.retries=5\nkafka.max.request.size=10485760
      canal.auto.scan=false\ncanal.file.data.dir=/data\ncanal.instance.tsdb.enable=true
      canal.instance.filter.query.dml=true\ncanal.instance.filter.query.dcl=true
      canal.instance.binlog.format=ROW\ncanal.instance.binlog.image=FULL`;
    const { findings } = imported(files({ server, instance: 'canal.instance.master.journal.name=bin.01' }));
    expect(findings.map(({ code }) => code).filter((code) => code.startsWith('Canal'))).to.eql(['CanalTakeover']);
  });

  it('never lowers the size limit, under its old name either', () => {
    const { spec } = imported(files({ server: 'canal.mq.maxRequestSize = 104857600' }));
    expect([spec.maxMessageSize, spec.canal.heap]).to.eql(['100Mi', '1536Mi']);
  });

  const routing: [string, string, string, string[]][] = [
    ['a list', 'shop\\.a, shop.b', '', ['shop\\.a rows', 'shop\\.b rows']],
    ['a table among all', '.*\\..*', 'x.y:shop\\.a', ['shop\\.a x_y', '.*\\..* rows']],
    ['a table before its database', 'shop\\..*', 'all:shop,one:shop\\.a', ['shop\\.a one', 'shop\\..* all']],
    ['topics named after tables', 'shop\\.A,shop\\.b', '.*\\..*', ['shop\\.A shop_a', 'shop\\.b shop_b']],
    ['topics named after databases', 'shop\\.a', '.*', ['shop\\.a shop']],
    ['a route for a table that is not followed', 'shop\\..*', 'x:crm\\.a', ['shop\\..* rows']],
  ];
  for (const [name, filter, routes, expected] of routing) {
    it(`routes ${name}`, () => {
      const { spec } = imported(
        files({ instance: `canal.instance.filter.regex=${filter}\ncanal.mq.dynamicTopic=${routes}` }),
      );
      expect(spec.canal.tables.map(({ match, topic }) => `${match} ${topic}`)).to.eql(expected);
    });
  }

  it('keeps columns out', () => {
    expect(
      imported(files({ instance: 'canal.instance.filter.black.field=shop.users:pw/photo' })).spec.canal.tables,
    ).to.eql([
      { match: 'shop\\.users', topic: 'rows', excludeColumns: ['pw', 'photo'] },
      { match: '.*\\..*', topic: 'rows' },
    ]);
  });

  for (const instance of [
    'canal.instance.filter.black.regex=shop\\.secrets',
    'canal.instance.filter.field=shop.users:id',
    'canal.instance.filter.regex=shop\\.(',
    'canal.mq.dynamicTopic=.*\\..*',
    'canal.mq.flatMessage=false',
  ]) {
    it(`only watches a Canal with ${instance}`, () => {
      const { spec, places } = imported(files({ instance }));
      expect(spec.canal).to.eql({ external: { metricsUrl: 'http://canal:11112/metrics', destination: 'shop' } });
      expect(spec.topics[0].ordering).to.equal('Key');
      expect(places('CanalStaysExternal')).to.eql(['shop/instance.properties:6']);
    });
  }

  it('reads no topic that the group did not read', () => {
    const { spec, said } = imported(files({ topics: 'topics => ["other"]' }));
    expect(spec.topics).to.eql([{ name: 'other', ordering: 'Key' }]);
    expect(said('CanalStaysExternal')).to.contain('sends rows to rows, which group logstash does not read');
  });

  it('lists a Canal that does not write to Kafka, and a second destination', () => {
    expect(imported(files({ server: 'canal.serverMode=tcp' })).said('NotCarriedOver')).to.contain('it serves tcp');
    const two = imported({ ...files(), 'crm/instance.properties': INSTANCE });
    expect(two.said('NotCarriedOver')).to.contain('Destination crm is not carried over');
  });

  it("reviews Canal's files even where it refuses for want of a kafka input", () => {
    const alone = { 'canal.properties': SERVER };
    expect(refusal(alone)).to.contain('there is no kafka input in canal.properties');
    expect(attempt(alone).findings.map(({ code }) => code)).to.include('CanalRequestLimit');
  });

  it('locates a broken escape', () => {
    expect(refusal(files({ server: 'canal.conf.dir = C:\\users' }))).to.contain(
      'canal.properties:9: expected four hex',
    );
  });
});
