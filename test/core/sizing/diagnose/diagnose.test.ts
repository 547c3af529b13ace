import { expect } from 'chai';
import { diagnose } from '../../../../src/core/sizing/diagnose/index.js';
import { emptyHistory, measure } from '../../../../src/core/sizing/measure/index.js';
import { observeSnapshot } from '../../../../src/offline/snapshot/load.js';
import { timingAt } from '../../../../src/core/model/timing.js';
import { pipelineWith } from '../../../cli/helpers.js';

const STEP = 10;
const HEALTHY = {
  /** Records a second by partition: those that arrive, and the most that are read. */
  in: [100, 100, 100],
  out: [1000, 1000, 1000],
  /** The partitions of each member. */
  members: [[0], [1], [2]],
  pod: { workerUtilization: 0.2, outputUtilization: 0.1, cores: 0.3, cpuShare: 0.1, sent: 300, retried: 0, dropped: 0 },
  config: {},
};
const BEHIND = { in: [2000, 2000, 2000] };
const FROZEN = { out: [0, 0, 0] };
const IN_OUTPUT = { workerUtilization: 1, outputUtilization: 0.98 };

/** Two healthy minutes, then each phase for its seconds. Returns every diagnosis after the healthy part. */
function run(phases, spec = {}) {
  const [pipeline, timing] = [pipelineWith(spec), timingAt()];
  const [ends, commits] = [
    [0, 0, 0],
    [0, 0, 0],
  ];
  const counters = { cpuMillis: 0, sent: 0, retried: 0, dropped: 0 };
  let [history, memory, now] = [emptyHistory(), undefined, 0];
  const diagnoses = [[120, {}], ...phases].flatMap(([seconds, change]) =>
    Array.from({ length: seconds / STEP }, () => {
      const world = { ...HEALTHY, ...change, pod: { ...HEALTHY.pod, ...change.pod } };
      now += STEP * 1000;
      for (const p of ends.keys()) {
        ends[p] += world.in[p] * STEP;
        commits[p] = Math.min(ends[p], commits[p] + world.out[p] * STEP);
      }
      counters.cpuMillis += world.pod.cores * STEP * 1000;
      for (const key of ['sent', 'retried', 'dropped']) counters[key] += world.pod[key] * STEP;
      const stats = {
        ...world.pod,
        ...counters,
        at: now,
        run: 'r',
        workers: 4,
        inMemory: 500,
        offered: counters.sent + 1,
      };
      const members = world.members.map((owned, i) => ({
        ...{ memberId: `${i}-${world.churn ? now : 0}`, clientId: `c-${i}`, host: 'ip' },
        assignment: new Map([['a', owned]]),
      }));
      const group = {
        state: members.length ? 'Stable' : 'Empty',
        members,
        commits: new Map([['a', commits.map(BigInt)]]),
      };
      const listing = { group: 'main', topics: ['a'] };
      const observation = {
        ...observeSnapshot(pipeline, { topics: [], groups: [] }, now),
        topics: new Map([
          [
            'a',
            {
              name: 'a',
              start: ends.map((end) => BigInt(world.start?.(end) ?? 0)),
              end: ends.map(BigInt),
              config: world.config,
            },
          ],
        ]),
        groups: new Map([['main', group]]),
        workloads: new Map([
          [
            'main',
            {
              ...listing,
              name: 'd',
              replicas: 1,
              threadsPerPod: world.threads ?? 3,
              readyReplicas: 1,
              rolledOut: true,
            },
          ],
        ]),
        pods: [
          {
            ...listing,
            name: 'p',
            ip: 'ip',
            ready: !world.waiting,
            createdAt: 0,
            stats: world.mute ? undefined : stats,
          },
        ],
      };
      const measuring = measure(history, { pipeline, observation, timing });
      const diagnosis = diagnose({
        pipeline,
        observation,
        measured: measuring.measured,
        timing,
        memory,
        source: world.source,
      });
      [history, memory] = [measuring.history, diagnosis.memory];
      return diagnosis;
    }),
  );
  return diagnoses.slice(120 / STEP);
}
const last = (...given) => run(...given).at(-1);
const causeOf = ({ bottleneck }) => `${bottleneck.stage}/${bottleneck.reason}`;
const codesOf = ({ findings }) => findings.map(({ code }) => code);

describe('diagnose', () => {
  const stages = [
    ['None/KeepingUp', 'nothing is wrong', {}],
    ['None/KeepingUp', 'the topic is idle', { in: [0, 0, 0], pod: { sent: 0, outputUtilization: 0 } }],
    ['None/KeepingUp', 'one request is retried now and then', { pod: { retried: 0.1 } }],
    ['Partitions/ThreadsSaturated', 'every thread is outrun', BEHIND],
    ['Skew/HotPartition', 'one partition is hot', { in: [100, 2000, 100] }],
    ['StuckPartition/CommitNotMoving', 'one commit stands still', { out: [1000, 0, 1000] }],
    ['Members/MembersMissing', 'a member has left', { members: [[0, 2], [1]] }],
    ['Members/MembersIdle', 'a member has no partition', { ...BEHIND, members: [[0, 2], [1], []] }],
    ['Members/Rebalancing', 'members come and go', { churn: true }],
    ['Logstash/WorkersBusy', 'filters are busy', { ...BEHIND, pod: { workerUtilization: 1, cores: 4 } }],
    ['Logstash/WorkersBusy', 'the output burns CPU', { ...BEHIND, pod: { ...IN_OUTPUT, cores: 3.4 } }],
    [
      'Logstash/WorkersBusy',
      'the pod is at its CPU limit',
      { ...BEHIND, pod: { ...IN_OUTPUT, cores: 1, cpuShare: 1 } },
    ],
    ['Elasticsearch/SinkSlow', 'the output waits', { ...BEHIND, pod: IN_OUTPUT }],
    ['Elasticsearch/SinkFailing', 'documents are rejected', { pod: { ...IN_OUTPUT, retried: 5 } }],
    [
      'Elasticsearch/SinkFailing',
      'a blocked sink has emptied the group',
      { ...FROZEN, members: [], pod: { ...IN_OUTPUT, sent: 0 } },
    ],
    ['Elasticsearch/SinkUnreachable', 'a new pod waits for it', { waiting: true, pod: { outputFault: 'unreachable' } }],
    ['Source/Canal', 'the source says so', { source: { stage: 'Source', reason: 'Canal', message: '' } }],
    ['Unknown/NoFlowMetrics', 'the pod gives no figures', { mute: true }],
    ['Unknown/NoFlowMetrics', 'commits freeze and the pod gives no figures', { ...FROZEN, mute: true }],
  ];
  for (const [cause, when, change] of stages)
    it(`says ${cause} within 50 s when ${when}, and keeps to it`, () => {
      expect([
        ...new Set(
          run([[200, change]])
            .slice(4)
            .map(causeOf),
        ),
      ]).to.deep.equal([cause]);
    });

  it('blames no thread on the way to a stuck partition, or just after the members have started', () => {
    const causes = (phases) => [...new Set(run(phases).map(causeOf))];
    expect(causes([[60, { out: [1000, 0, 1000] }]]).join()).to.not.match(/Partitions|Skew/);
    const slowStart = [
      [40, { ...FROZEN, members: [] }],
      [40, { out: [150, 150, 150] }],
    ];
    expect(causes(slowStart).join()).to.not.match(/Partitions|Skew/);
  });

  it('blames no pod that has only just started', () => {
    const warmingUp = (seconds) => [
      [40, { ...FROZEN, members: [] }],
      [seconds, { ...BEHIND, pod: { workerUtilization: 1, cores: 4 } }],
    ];
    expect(run(warmingUp(40)).map(causeOf)).to.not.include('Logstash/WorkersBusy');
    expect(causeOf(last(warmingUp(90)))).to.equal('Logstash/WorkersBusy');
  });

  it('asks for more threads where a saturated one has several partitions', () => {
    expect(causeOf(last([[70, { ...BEHIND, members: [[0, 1, 2]], threads: 1 }]]))).to.equal('Members/TooFewThreads');
  });

  it('names a silent topic only past its maxSilence', () => {
    const diagnoses = run([[80, { in: [0, 0, 0] }]], { topics: [{ name: 'a', ordering: 'None', maxSilence: '1m' }] });
    expect([diagnoses[5], diagnoses[6]].map(causeOf)).to.deep.equal(['None/KeepingUp', 'Source/TopicSilent']);
  });

  it('says what would allow more partitions', () => {
    const advice = (rule) =>
      last([[60, BEHIND]], { topics: [{ name: 'a', ordering: 'None', ...rule }] }).bottleneck.message;
    expect(advice({ partitions: { max: 3 } })).to.include('partitions.max is 3');
    expect(advice({ ordering: 'Key' })).to.include('would reorder keys');
  });

  it('holds a failing sink through a pause between retries, and lets go once it recovers', () => {
    const failing = [20, { pod: { ...IN_OUTPUT, retried: 5 } }];
    expect(last([failing, [60, { pod: IN_OUTPUT }]]).sink.get('main')).to.equal('failing');
    expect(last([failing, [30, { mute: true }]]).sink.get('main')).to.equal('failing');
    expect(last([failing, [10, {}]]).sink.size).to.equal(0);
  });

  it('is not KeepingUp from maxLag until the backlog is gone', () => {
    const reasons = run([
      [700, BEHIND],
      [900, {}],
    ]).map(({ keepingUp }) => keepingUp.reason);
    expect(reasons.filter((reason, i) => reason !== reasons[i - 1])).to.deep.equal([
      'WithinMaxLag',
      'Behind',
      'CatchingUp',
      'WithinMaxLag',
    ]);
  });

  it('reports dropped documents until they have stopped for a while', () => {
    const diagnoses = run([
      [10, { pod: { dropped: 2 } }],
      [1000, {}],
    ]);
    expect(diagnoses[60].findings[0].message).to.include('refused 20 documents');
    expect(codesOf(diagnoses.at(-1))).to.deep.equal([]);
  });

  for (const [outputFault, code, text] of [
    ['401', 'ElasticsearchUnauthorized', 'HTTP 401 to p'],
    ['403', 'ElasticsearchForbidden', 'monitor'],
    ['rejected:403', 'ElasticsearchForbidden', 'syncpipeline-rejected-'],
  ])
    it(`names the answer ${outputFault}`, () => {
      const [found] = last([[10, { pod: { outputFault } }]]).findings;
      expect(found).to.include({ code, severity: 'error' });
      expect(found.message).to.include(text);
    });

  it('reports a backlog that retention will erase, but not one that is far from it or draining', () => {
    const kept = (millis) => ({ config: { 'retention.ms': String(millis) } });
    expect(last([[700, { ...BEHIND, ...kept(3_600_000) }]]).findings[0].message).to.include('in about 1h48m');
    expect(codesOf(last([[700, { ...BEHIND, ...kept(604_800_000) }]]))).to.deep.equal([]);
    expect(
      codesOf(
        last([
          [700, BEHIND],
          [70, { in: [900, 900, 900], ...kept(3_600_000) }],
        ]),
      ),
    ).to.deep.equal([]);
  });

  it('reports retention by size as it nears the commit', () => {
    const trimmed = { ...BEHIND, config: { 'retention.bytes': '1' }, start: (end) => Math.max(0, end - 100_000) };
    expect(codesOf(last([[90, trimmed]]))).to.deep.equal(['BacklogOutlivesRetention']);
  });
});
