import { expect } from 'chai';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { flowing } from './scenarios/moves.js';
import { startTheirs } from './scenarios/theirs.js';
import { findingOf, morePasses } from './scenarios/witness.js';

async function theirsFlowing(t, how?) {
  const topic = await startTheirs(t, how);
  t.producer.rate(topic, 50);
  await flowing(t, 50);
  return topic;
}

const spec = (t, min, more = {}) => ({
  topics: [{ name: `${t.prefix}a`, ordering: 'None', partitions: { min } }],
  groups: [{ name: 'main', scaleTargetRef: { name: 'theirs' }, ...more }],
  elasticsearch: null,
});

const threadsOf = async (t) => (await t.get('Deployment', 'theirs')).spec.template.spec.containers[0].env?.at(-1).value;

scenarios('scaleTargetRef', { concurrency: 3 }, (scenario) => {
  scenario('sizes their Deployment through replicas and three variables, and leaves it to an HPA', async (t) => {
    const topic = await theirsFlowing(t);
    const operator = await t.startOperator();
    await t.applyPipeline(spec(t, 4, { replicas: { min: 2 } }));
    await waitFor(
      '4 partitions, read by 2 × 2 threads',
      async () => {
        expect((await t.status()).groups[0]).to.include({ partitions: 4, replicas: 2, threadsPerPod: 2, members: 4 });
        return true;
      },
      180_000,
    );
    await t.waitForCondition('Settled');
    await t.producer.send(topic, 10, { partition: 3 });
    const { metadata } = await t.get('Deployment', 'theirs');
    const owned = JSON.stringify(metadata.managedFields.find(({ manager }) => manager === 'syncpipeline').fieldsV1);
    expect([...new Set(owned.match(/f:\w+/g))].sort().join()).to.equal(
      'f:containers,f:env,f:name,f:replicas,f:spec,f:template,f:value',
    );
    expect(metadata).not.to.have.property('ownerReferences');
    expect(await t.list('Deployment')).to.have.length(1);

    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'theirs' };
    const hpa = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', metadata: { name: 'cpu' } };
    await t.apply({ ...hpa, spec: { scaleTargetRef, maxReplicas: 3 } });
    expect((await t.waitForCondition('Conflict')).message).to.include('HorizontalPodAutoscaler/cpu');
    await t.patch('Deployment', 'theirs', { spec: { replicas: 1 } });
    await morePasses(operator, 5);
    expect((await t.get('Deployment', 'theirs')).spec.replicas).to.equal(1);
    await t.expectAllDelivered();
  });

  for (const [code, how] of Object.entries({
    TargetNotEarliest: { reset: 'latest' },
    TargetIgnoresEnv: { obeys: false },
  }))
    scenario(`adds no partition under ${code}`, async (t) => {
      const topic = await theirsFlowing(t, how);
      const operator = await t.startOperator();
      await t.applyPipeline(spec(t, 4));
      await findingOf(t, code);
      await findingOf(t, 'PartitionsHeldByTarget');
      await morePasses(operator, 5);
      expect([await t.partitionsOf(topic), await threadsOf(t)]).to.deep.equal([2, '2']);
      await t.expectAllDelivered();
    });
});
