import { expect } from 'chai';
import { parseConfig } from '../../../src/api/logstash-syntax/index.js';
import { reviewRowIndices } from '../../../src/core/outputs/elasticsearch/row-indices.js';
import { pipelineConfig } from '../../../src/core/logstash/config.js';
import { canalPipeline, Scene } from './helpers.js';

const objectOf = (scene, kind) => [...scene.objects.values()].find((object) => object.kind === kind);

describe("Canal's objects", () => {
  it("write users' text so that Java reads it back, and the password as a reference", () => {
    const tables = [{ match: '店\\.orders', topic: 'orders', excludeColumns: ['é', 'b'] }];
    const { data } = objectOf(Scene.running(canalPipeline({ canal: { tables } })), 'ConfigMap');
    expect(data['instance.properties'].split('\n')).to.include.members([
      'canal.instance.filter.regex=\\u5e97\\\\.orders',
      'canal.instance.filter.black.field=\\u5e97.orders:\\u00e9/b',
      'canal.instance.dbPassword=${SYNCPIPELINE_MYSQL_PASSWORD}',
      'canal.mq.dynamicTopicPartitionNum=orders:2',
    ]);
    expect(data['canal.properties']).to.not.include('admin');
  });

  it('have an owner, but for the claim', () => {
    const owned = [...Scene.running().objects.values()].filter(({ metadata }) => metadata.ownerReferences);
    expect(owned.map(({ kind }) => kind)).to.have.members(['ConfigMap', 'StatefulSet']);
  });
});

describe('the configuration for rows', () => {
  const topics = [{ name: 'logs', ordering: 'None' }];
  const configOf = (spec, ...read) =>
    pipelineConfig(canalPipeline({ topics, ...spec }), { group: 'main', topics: read, replicas: 1, threadsPerPod: 1 });

  it("parses beside logs, with the user's filter after ours", () => {
    const logstash = { filter: 'drop { id => "theirs" }' };
    const config = configOf(
      { logstash, elasticsearch: { hosts: ['http://es'], documentId: 'Record' } },
      'logs',
      'orders',
    );
    expect(parseConfig(config).map(({ kind }) => kind)).to.include.members(['input', 'filter', 'output']);
    expect(config).to.match(/row_topics => \["orders"\][^]*"theirs"[^]*external_gte/);
  });

  it('is left out for a group of logs, and for a raw output', () => {
    expect(configOf({}, 'logs')).to.not.include('row_topics');
    expect(configOf({ elasticsearch: undefined, logstash: { output: 'stdout {}' } }, 'orders')).to.not.include(
      'row_topics',
    );
  });

  it("raises index.gc_deletes on row indices alone, and keeps a user's value", () => {
    const names = ['orders.shop.a', 'orders.shop.b._unkeyed', 'orders._unreadable', 'orders.eu-2027-01-01'];
    const indices = [...names.map((name) => ({ name })), { name: 'orders.shop.c', gcDeletes: '1h' }];
    const { toRaise, findings } = reviewRowIndices(['Orders'], indices);
    expect(toRaise).to.deep.equal(['orders.shop.a']);
    expect(findings.map(({ code }) => code)).to.deep.equal(['TableWithoutKey', 'RowsUnreadable']);
  });
});
