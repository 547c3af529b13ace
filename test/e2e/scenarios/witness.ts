import { expect } from 'chai';
import type { Fixture } from '../../cluster/fixture.js';
import type { Operator } from '../../cluster/operator.js';
import { waitFor } from '../../cluster/wait.js';
import { waitForPasses } from '../operator-metrics.js';

export { waitForPasses as morePasses };

/** Starts the operator with sabotage.js, which logs its writes and does what `env` asks. */
export const startSabotaged = (t: Fixture, env: Record<string, string> = {}, more = {}) =>
  t.startOperator({ nodeArgs: ['--import', new URL('sabotage.js', import.meta.url).href], env, ...more });

/** The writes of sabotaged operators so far, but those of status. */
export const writesOf = (t: Fixture) =>
  [...t.operatorLog().matchAll(/"write":"([^"]*)"/g)].map(([, write]) => write).filter((w) => !w.includes('Status'));

/** Waits for passes in a row without a write to Kafka or to a child. */
export const goesQuiet = (t: Fixture, operator: Operator) =>
  waitFor('the operator to go quiet', async () => {
    const before = writesOf(t).length;
    await waitForPasses(operator, 3);
    expect(writesOf(t).slice(before)).to.deep.equal([]);
    return true;
  });

/** By group: its topics without the test's prefix, its pods and its threads, as the Deployments have them. */
export async function layoutOf(t: Fixture) {
  const deployments = await t.list('Deployment', 'app.kubernetes.io/managed-by=syncpipeline');
  return Object.fromEntries(
    deployments.map(({ spec }) => {
      const record = (name: string) => spec.template.metadata.annotations[`syncpipeline.dev/${name}`];
      const text = `${record('topics')}: ${spec.replicas} × ${record('threads')}`;
      return [record('group').replace(t.prefix, ''), text.replaceAll(t.prefix, '')];
    }),
  );
}

export async function settlesAs(t: Fixture, layout: Record<string, string>, timeoutMs = 180_000) {
  await waitFor('the planned groups', async () => expect(await layoutOf(t)).to.deep.equal(layout), timeoutMs);
  await t.waitForCondition('Settled', { status: 'True' }, 'logs', timeoutMs);
}

export const eventOf = (t: Fixture, reason: string, text = '', timeoutMs?: number) =>
  waitFor(
    `a ${reason} Event`,
    async () => (await t.events()).find((event) => event.reason === reason && event.message.includes(text)),
    timeoutMs,
  );

export const findingOf = (t: Fixture, code: string, name = 'logs') =>
  waitFor(`the finding ${code}`, async () => (await t.status(name)).findings.find((found) => found.code === code));

/**
 * Watches every pod. The function that it returns fails if two groups ever had pods for one topic, and gives the longest
 * time for which a topic that had been read had no pod that was ready and not terminating.
 */
export function watchReaders(t: Fixture) {
  const pods = new Map();
  const overlaps = new Set<string>();
  const unreadSince = new Map<string, number | undefined>();
  let longest = 0;
  const timeUnread = () => {
    const isReading = ({ metadata, status }) =>
      !metadata.deletionTimestamp &&
      status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    const listed = [...pods.values()]
      .filter(isReading)
      .map(({ metadata }) => metadata.annotations?.['syncpipeline.dev/topics']);
    const read = new Set(listed.flatMap((topics) => topics?.split(',') ?? []));
    for (const [topic, since = Date.now()] of unreadSince) {
      longest = Math.max(longest, Date.now() - since);
      unreadSince.set(topic, since);
    }
    for (const topic of read) unreadSince.set(topic, undefined);
  };
  const check = () => {
    timeUnread();
    const readers = new Map<string, string>();
    for (const { metadata } of pods.values()) {
      const { 'syncpipeline.dev/topics': topics = '', 'syncpipeline.dev/group': group } = metadata.annotations ?? {};
      for (const topic of topics.split(',').filter(Boolean)) {
        if ((readers.get(topic) ?? group) !== group) overlaps.add(topic);
        readers.set(topic, group);
      }
    }
  };
  const stop = new AbortController();
  t.defer(() => stop.abort());
  void t.follow('Pod', stop.signal, {
    list(all) {
      pods.clear();
      for (const pod of all) pods.set(pod.metadata.uid, pod);
      check();
    },
    event(type, pod) {
      if (type === 'DELETED') pods.delete(pod.metadata.uid);
      else pods.set(pod.metadata.uid, pod);
      check();
    },
  });
  return () => {
    expect([...overlaps], 'topics that two groups read at once').to.deep.equal([]);
    timeUnread();
    return { unreadSeconds: Math.round(longest / 1000) };
  };
}
