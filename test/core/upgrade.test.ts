import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { parse } from 'yaml';
import { parsePipeline } from '../../src/api/parse.js';
import { statusSchema } from '../../src/api/status.js';
import { seeClaim, seeSet } from '../../src/core/canal/live.js';
import { childrenOf, parseChild } from '../../src/core/groups/children/own.js';
import { decide } from '../../src/core/decide.js';
import { emptyHistory } from '../../src/core/sizing/measure/index.js';
import { timingAt } from '../../src/core/model/timing.js';
import { recordedIds } from '../../src/core/groups/topic-ids.js';

// Recorded by test/e2e/upgrade.test.ts: a pipeline with a split group and a Canal.
describe('what the operator at a3861ca stored', () => {
  const objects = parse(readFileSync(new URL('../fixtures/a3861ca.yaml', import.meta.url), 'utf8'));
  const one = (kind) => objects.find((object) => object.kind === kind);
  const { status } = one('SyncPipeline');
  const { pipeline } = parsePipeline(one('SyncPipeline'));
  const children = childrenOf(objects.filter(({ kind }) => !/^(SyncP|Persistent)/.test(kind)).map(parseChild));

  it('opens whole', () => {
    expect(statusSchema.parse(status)).to.eql(status);
    expect(pipeline.spec.elasticsearch.documentId).to.equal('Record');
    expect([...children.workloads.keys()]).to.have.members(['main', 'own']);
    expect(children.pods.map(({ commitsIndexed }) => commitsIndexed)).to.eql([false, false]);
    expect(seeClaim(one('PersistentVolumeClaim')).record.pin.offset).to.be.above(0);
    expect(Object.values(seeSet(one('StatefulSet')).run.partitions)).to.eql([2]);
  });

  it('gets new pods for the same groups, and no write to Kafka', () => {
    const config = { 'max.message.bytes': `${10 * 2 ** 20}` };
    const topics = new Map(
      [...recordedIds(children)].map(([name, id]) => [name, { name, id, start: [0n, 0n], end: [9n, 9n], config }]),
    );
    const groups = status.groups.map(({ name, groupId, topics: read }) => [
      name,
      { groupId, state: 'Empty', members: [], commits: new Map(read.map((topic) => [topic, [5n, 5n]])) },
    ]);
    const kafka = { clusterId: status.clusterId, topics, groups: new Map(groups) };
    const observation = { now: 2e12, uncached: true, neighbours: [], ...kafka, ...children };
    const { steps } = decide({ pipeline, observation, history: emptyHistory(), timing: timingAt() }).steps;
    expect(steps.filter(({ action }) => action !== 'apply')).to.be.empty;

    const identity = ({ metadata, spec: { selector, template } }) => {
      const { 'syncpipeline.dev/group': group, 'syncpipeline.dev/topics': read } = template.metadata.annotations;
      return { name: metadata.name, selector, group, read };
    };
    const deployments = (among) => among.filter(({ kind }) => kind === 'Deployment').map(identity);
    const applied = steps.map(({ object }) => object);
    expect(deployments(applied)).to.have.deep.members(deployments(objects));
    const groupIds = applied.flatMap(({ data }) => /group_id => "(.*)"/.exec(data?.['logstash.conf'])?.[1] ?? []);
    expect(groupIds).to.have.members(status.groups.map(({ groupId }) => groupId));
  });
});
