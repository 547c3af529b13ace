import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { waitFor } from '../../../cluster/wait.js';
import { isReady, type Lane, PATIENCE, recovers } from './lane.js';

/** Each fails unless it has really happened. */
export interface Disruption {
  name: string;
  /** It needs our operator, so the control is spared it. */
  oursOnly?: boolean;
  cause(lane: Lane): Promise<unknown>;
}

/** A seeded moment, so that a disruption meets the commit interval at every phase. */
const someTime = ({ random }: Lane, mostMs: number) => sleep(random() * mostMs);

async function anyPod({ t, selector, random }: Lane) {
  const pods = (await t.list('Pod', selector)).filter(isReady);
  return pods[Math.floor(random() * pods.length)];
}

const restartsOf = (pod) => pod.status.containerStatuses[0].restartCount;

/** Returns how the container ended. A pod that has gone meanwhile has ended too. */
async function signalled({ t }: Lane, pod, signal: NodeJS.Signals) {
  t.signal(pod.metadata.name, signal);
  const ended = async () => {
    const now = await t.get('Pod', pod.metadata.name);
    if (!now) return {};
    const { state, lastState } = now.status.containerStatuses[0];
    return state.terminated ?? (restartsOf(now) > restartsOf(pod) && lastState.terminated);
  };
  return waitFor(`the container to end on ${signal}`, ended, PATIENCE);
}

const kill = async (lane: Lane) => signalled(lane, await anyPod(lane), 'SIGKILL');

const ENDINGS: Record<string, (lane: Lane) => Promise<unknown>> = {
  SIGKILL: kill,
  async 'heap overflow'(lane) {
    const pod = await anyPod(lane);
    await signalled(lane, pod, 'SIGWINCH');
    const log = async () =>
      expect(await lane.t.logs(pod.metadata.name, { previous: true })).to.match(/OutOfMemoryError/);
    await waitFor('the overflow in the log', log);
  },
  // The pod stays, as when a liveness probe fails. A kubelet kills what outlasts its grace period.
  async SIGTERM(lane) {
    const pod = await anyPod(lane);
    const grace = setTimeout(() => lane.t.signal(pod.metadata.name, 'SIGKILL'), 30_000);
    await signalled(lane, pod, 'SIGTERM').finally(() => clearTimeout(grace));
  },
  async eviction(lane) {
    const { name, namespace } = (await anyPod(lane)).metadata;
    const eviction = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name },
      deleteOptions: { gracePeriodSeconds: 30 },
    };
    await waitFor('the eviction', () =>
      lane.t.call('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction),
    );
    await waitFor('the pod to go', async () => !(await lane.t.get('Pod', name)), PATIENCE);
  },
};

const SINKS = {
  down: () => ({ down: true }),
  slow: () => ({ delayMs: 3000 }),
  'at 429': () => ({ busy: () => Math.random() < 0.6 }),
};

const withFaultySink = Object.entries(ENDINGS).flatMap(([ending, end]) =>
  Object.entries(SINKS).map(([state, faults]): Disruption => ({
    name: `${ending} with the sink ${state}`,
    async cause(lane) {
      const { gate } = lane;
      const before = gate.hits;
      gate.faults = faults();
      await waitFor('the fault to be met', () => gate.hits > before);
      await someTime(lane, 7000);
      await end(lane);
      gate.faults = {};
    },
  })),
);

async function memberIds({ t }: Lane) {
  const { groups } = await t.admin.describeGroups([t.groupId, `${t.groupId}.sp.own`]);
  return groups.flatMap(({ members }) => members.map(({ memberId }) => memberId));
}

export const DISRUPTIONS: Disruption[] = [
  ...withFaultySink,
  { name: 'SIGKILL with the sink keeping up', cause: (lane) => someTime(lane, 5000).then(() => kill(lane)) },
  {
    name: 'SIGKILL while one record is split into thousands',
    async cause(lane) {
      const { gate } = lane;
      gate.faults = { delayMs: 300 };
      await lane.source.burst();
      await someTime(lane, 1500);
      const pods = (await lane.t.list('Pod', lane.selector)).filter(isReady);
      await Promise.all(pods.map((pod) => signalled(lane, pod, 'SIGKILL')));
      gate.faults = {};
    },
  },
  {
    name: 'a freeze past the session timeout',
    async cause(lane) {
      const [{ metadata }, before] = [await anyPod(lane), await memberIds(lane)];
      lane.t.signal(metadata.name, 'SIGSTOP');
      await waitFor('Kafka to expel it', async () => (await memberIds(lane)).length < before.length);
      await someTime(lane, 5000);
      lane.t.signal(metadata.name, 'SIGCONT');
    },
  },
  {
    name: 'pods join and leave with the sink slow',
    oursOnly: true,
    async cause(lane) {
      lane.gate.faults = { delayMs: 1000 };
      await lane.change({ replicas: 4 });
      await waitFor(
        'four pods',
        async () => (await lane.t.list('Pod', lane.selector)).filter(isReady).length >= 4,
        PATIENCE,
      );
      await lane.change({ replicas: 2 });
      await recovers(lane);
      lane.gate.faults = {};
    },
  },
  {
    name: 'the password changes before the Secret does',
    oursOnly: true,
    async cause(lane) {
      const { t } = lane;
      const password = randomUUID();
      const before = (await t.list('Pod', lane.selector)).map(({ metadata }) => metadata.name);
      await lane.es.login(t, password);
      const named = async () => (await t.status()).findings.some(({ code }) => code === 'ElasticsearchUnauthorized');
      await waitFor('status to name the 401', named);
      await someTime(lane, 5000);
      await t.secret('writer', { password });
      const replaced = async () =>
        (await t.list('Pod', lane.selector)).every(({ metadata }) => !before.includes(metadata.name));
      await waitFor('new pods', replaced, PATIENCE);
    },
  },
  {
    name: 'a pod and the operator are killed in mid-split, then a merge',
    oursOnly: true,
    async cause(lane) {
      const { t } = lane;
      const moves = async () => (await t.events()).filter(({ reason }) => reason === 'MoveStarted').length;
      const [before, pod] = [await moves(), await anyPod(lane)];
      // A frozen pod cannot end, so the move is sure to be under way.
      t.signal(pod.metadata.name, 'SIGSTOP');
      await lane.change({ group: 'own' });
      await waitFor('the move to start', async () => (await moves()) > before);
      await someTime(lane, 3000);
      await Promise.all([signalled(lane, pod, 'SIGKILL'), lane.operator.kill()]);
      lane.operator = await t.startOperator();
      await recovers(lane);
      await lane.change({ group: 'main' });
    },
  },
];

/** Lanes that share a broker meet this together. */
export const BROKER_RESTART = 'the broker restarts';
