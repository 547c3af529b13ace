import { expect } from 'chai';
import { scenarios } from '../cluster/scenarios.js';

import { FAULTS, named, startHealthy } from './scenarios/faults.js';
import { findingOf } from './scenarios/witness.js';

scenarios('diagnosis', { concurrency: 4 }, (scenario) => {
  for (const fault of FAULTS)
    scenario(`names ${fault.stage} and adds no pod when ${fault.name}`, async (t) => {
      // On the tests' clock a group grows from 12 s behind, and is past maxLag at 20 s.
      await fault.cause(t, await startHealthy(t, fault, { maxLag: '200s' }));
      expect((await named(t, fault)).message).to.match(fault.sentence);

      if (fault.stage !== 'Source') await t.waitForCondition('KeepingUp', { status: 'False', reason: 'Behind' });
      await named(t, fault);
      expect((await t.list('Deployment')).map(({ spec }) => spec.replicas)).to.deep.equal([1]);
      expect((await t.events()).map(({ reason }) => reason)).to.not.include('GroupResized');
    });

  scenario('reports dropped documents, and a backlog that retention will erase', async (t) => {
    const fault = {
      speeds: [50, 1000],
      topic: { config: { 'retention.ms': '240000' }, allowDataRemoval: true },
      elasticsearch: { rejected: { drop: true } },
    };
    const topic = await startHealthy(t, fault, { maxLag: '100s' });
    expect(((await t.status()).findings ?? []).filter(({ severity }) => severity === 'error')).to.deep.equal([]);

    t.sink.faults.itemStatus = 400;
    const dropped = await findingOf(t, 'DocumentsDropped');
    expect(dropped.severity).to.equal('error');
    expect(dropped.message).to.match(/refused \S+ documents? for good, and Logstash dropped them, in main/);

    t.sink.faults = {};
    t.producer.rate(topic, 450);
    const overtaken = await findingOf(t, 'BacklogOutlivesRetention');
    expect(overtaken.severity).to.equal('error');
    expect(overtaken.message).to.match(
      /retention\.ms is 4m, so .* erases unread records in about .*Raise retention\.ms/,
    );
  });
});
