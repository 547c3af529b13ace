import { expect } from 'chai';
import { Directory } from '../../../src/controller/pipelines/directory.js';
import { findSharedIndices } from '../../../src/core/outputs/elasticsearch/sharing.js';
import { pipelineOf } from '../groups/world.js';

const TOPIC = '%{[@metadata][kafka][topic]}';
const DATE = '%{+YYYY-MM-dd}';

/** Which of our topics app-a and app-b share their indices with this pipeline, as the operator would find it. */
function sharedWith({ es = {}, ours = {}, namespace = 'shop', clusterId = 'one', ...spec }) {
  const hosts = ['http://es:9200'];
  const pipeline = pipelineOf({ elasticsearch: { hosts, ...ours } });
  const other = pipelineOf(
    { ...spec, logstash: { groupId: 'other' }, elasticsearch: { hosts, ...es } },
    { name: 'other', namespace },
  );
  const directory = new Directory();
  directory.update('other', { pipeline: other, status: { clusterId } });
  const topics = ['app-a', 'app-b'];
  const [shared] = findSharedIndices({ pipeline, clusterId: 'one' }, topics, directory.peersOf(pipeline, topics));
  return shared && [...shared.topics, ...(shared.rejected ? ['rejected'] : [])].join();
}
const named = (name) => [{ name, ordering: 'None' }];

describe('an index that two pipelines write', () => {
  it('is found through a pattern, a name, another format or a fixed one', () => {
    expect(sharedWith({ topics: [{ pattern: '.*-b', ordering: 'None' }] })).to.equal('app-b');
    expect(sharedWith({ topics: named('APP-a'), clusterId: 'two' })).to.equal('app-a');
    expect(sharedWith({ topics: named('b'), es: { index: `app-${TOPIC}-${DATE}` } })).to.equal('app-b');
    const fixed = { index: `all-${DATE}` };
    expect(sharedWith({ topics: named('c'), es: fixed, ours: fixed })).to.equal('app-a,app-b');
    const rejects = { rejected: { index: `bad-${DATE}` } };
    expect(sharedWith({ topics: named('c'), es: rejects, ours: rejects })).to.equal('rejected');
  });

  it('needs evidence: the same Elasticsearch, a topic that exists, and a pipeline that writes', () => {
    for (const other of [
      { es: { hosts: ['http://far:9200'] } },
      { namespace: 'other' },
      { clusterId: 'two' },
      { mode: 'Observe' },
      { es: { index: `${TOPIC}-copy-${DATE}` } },
      { topics: named('app') },
    ])
      expect(sharedWith(other), JSON.stringify(other)).to.equal(undefined);
  });
});
