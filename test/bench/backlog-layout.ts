import kafkajs from 'kafkajs';
import type { Fixture } from '../cluster/fixture.js';
import { LOAD, POD_RATE, stableGroups, sum, THREAD_RATE } from './backlog-incident.js';

/** Makes each consumer log its member id, which is all that ties a member to a pod when all share one host. */
export const LOG_MEMBER_IDS = {
  JAVA_TOOL_OPTIONS:
    '-Dorg.slf4j.simpleLogger.log.org.apache.kafka.clients.consumer.internals.ConsumerCoordinator=info',
};

interface Thread {
  pod: string;
  /** Unread records in its partitions, and those arriving each second. */
  lag: number;
  inflow: number;
}

/** The threads to which Kafka has assigned partitions. */
export async function busyThreads(t: Fixture, members: number) {
  const groups = await stableGroups(t, members);
  const pods = (await t.list('Pod'))
    .filter(({ status }) => status.phase === 'Running')
    .map(({ metadata }) => metadata.name);
  const logs = await Promise.all(pods.map((pod) => t.logs(pod)));
  const ends = new Map<string, { partition: number; offset: string }[]>();
  for (const topic of LOAD.keys()) ends.set(topic, await t.admin.fetchTopicOffsets(topic));

  const threads: Thread[] = [];
  for (const { groupId, members } of groups) {
    const commits = await t.admin.fetchOffsets({ groupId, topics: [...LOAD.keys()] });
    const offsetIn = (list, wanted: number) =>
      Math.max(0, Number(list.find(({ partition }) => partition === wanted).offset));
    const lagOf = (topic: string, partition: number) =>
      offsetIn(ends.get(topic), partition) -
      offsetIn(commits.find((entry) => entry.topic === topic).partitions, partition);

    for (const { memberId, memberAssignment } of members) {
      const { assignment } = kafkajs.AssignerProtocol.MemberAssignment.decode(memberAssignment);
      const owned = Object.entries(assignment).flatMap(([topic, list]) =>
        list.map((partition) => ({ topic, partition })),
      );
      if (owned.length === 0) continue;
      const pod = pods[logs.findIndex((log) => log.includes(`memberId='${memberId}'`))];
      if (!pod) throw new Error(`No pod has logged the member ${memberId}`);
      threads.push({
        pod,
        lag: sum(owned.map(({ topic, partition }) => lagOf(topic, partition))),
        inflow: sum(owned.map(({ topic }) => LOAD.get(topic) / ends.get(topic).length)),
      });
    }
  }
  return threads;
}

/** Minutes until the slowest thread or pod of this assignment has caught up, at a multiple of the load. */
export function drainMinutes(threads: Thread[], multiple: number) {
  const minutes = (share: Thread[], rate: number) => {
    const spare = rate - multiple * sum(share.map(({ inflow }) => inflow));
    return spare > 0 ? sum(share.map(({ lag }) => lag)) / spare / 60 : Infinity;
  };
  const inPodOf = (thread: Thread) => threads.filter(({ pod }) => pod === thread.pod);
  return Math.max(...threads.flatMap((thread) => [minutes([thread], THREAD_RATE), minutes(inPodOf(thread), POD_RATE)]));
}
