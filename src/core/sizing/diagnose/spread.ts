import { plural } from '../../model/findings.js';
import type { Member } from '../../model/observation.js';

/** How a group's work is spread. A thread is busy if it has a partition. */
export interface Spread {
  threads: number;
  busyThreads: number;
  pods: number;
  /** Absent where Kafka's figures leave it open. */
  idlePods?: number;
}

export const hasWork = ({ assignment }: Member) => [...assignment.values()].some((partitions) => partitions.length > 0);

/** No two threads of one pod have the same client id, so behind one address an id repeats once for each pod. */
function leastPods(members: Member[]): number {
  const counts = new Map<string, number>();
  for (const { clientId } of members) counts.set(clientId, (counts.get(clientId) ?? 0) + 1);
  return Math.max(0, ...counts.values());
}

export function spreadOf(members: Member[]): Spread {
  const hosts = new Map<string, Member[]>();
  for (const member of members) if (!hosts.get(member.host)?.push(member)) hosts.set(member.host, [member]);
  let [pods, idlePods] = [0, 0];
  for (const threads of hosts.values()) {
    const busy = threads.filter(hasWork);
    const [all, working] = [leastPods(threads), leastPods(busy)];
    pods += all;
    // Busy threads with different ids may be in one pod or in several.
    idlePods += working === Math.min(all, busy.length) ? all - working : NaN;
  }
  const busyThreads = members.filter(hasWork).length;
  return { threads: members.length, busyThreads, pods, idlePods: Number.isNaN(idlePods) ? undefined : idlePods };
}

/** `192 threads, 3 busy, 5 of 8 pods idle` */
export const spreadText = ({ threads, busyThreads, pods, idlePods }: Spread) =>
  `${plural(threads, 'thread')}, ${busyThreads} busy, ${idlePods ? `${idlePods} of ${pods} pods idle` : `in ${plural(pods, 'pod')}`}`;
