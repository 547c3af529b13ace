import type { SnapshotFile } from '../../api/snapshot.js';
import { formatRate } from '../../api/units.js';
import type { History } from '../../core/sizing/measure/index.js';
import { hasCommitsOn, readingsOf } from '../../core/sizing/measure/readers.js';
import { MAIN } from '../../core/model/names.js';
import type { Observation, TopicState } from '../../core/model/observation.js';

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
const between = (from: (bigint | undefined)[], to: bigint[]) =>
  to.map((offset, partition) => Math.max(0, Number(offset - (from[partition] ?? offset))));

/** A total where the partitions are alike, so that the file stays short. */
const compact = (counts: number[]) => (counts.every((count) => count === counts[0]) ? sum(counts) : counts);

/** The lowest rate between the offsets that were looked up by time. Without them nothing is known to have lasted. */
function lowestPastRate({ past, end }: TopicState, now: number): number {
  if (!past?.length) return 0;
  const points = [...past.toSorted((a, b) => a.time - b.time), { time: now, offsets: end }];
  const rates = points.slice(1).map(({ time, offsets }, i) => {
    const earlier = points[i]!;
    return sum(between(earlier.offsets, offsets)) / ((time - earlier.time) / 1000);
  });
  return Math.min(...rates);
}

/** The settings that most topics share. Written once, they halve the file and the time to read it. */
function commonConfig({ topics }: Observation): Record<string, string> {
  const configs = [...topics.values()].map(({ config }) => config);
  return Object.fromEntries(
    Object.entries(configs[configs.length >> 1] ?? {}).filter(([key, value]) => {
      const sharing = configs.filter((config) => config[key] === value);
      return sharing.length > configs.length / 2 && configs.every((config) => key in config);
    }),
  );
}

function topicsOf(first: Observation, last: Observation, common: Record<string, string>): SnapshotFile['topics'] {
  const seconds = (last.now - first.now) / 1000;
  const readingOf = readingsOf(last);
  const orderedBy = new Map(last.neighbours.flatMap(({ key, keyOrdered }) => keyOrdered.map((name) => [name, key])));
  return [...last.topics.values()].map((topic) => {
    const { name, start, end, otherReaders } = topic;
    const { reader, positions } = readingOf(topic);
    const committed = hasCommitsOn(last, reader, name);
    const arrived = between(first.topics.get(name)?.end ?? [], end);
    const read = positions ? between(first.groups.get(reader)?.commits.get(name) ?? [], positions) : [];
    const own = Object.entries(topic.config).filter(([key, value]) => common[key] !== value);
    const isEven = Math.max(...arrived) <= 1.1 * Math.min(...arrived);
    return {
      name,
      partitions: end.length,
      rate: formatRate(sum(arrived) / seconds),
      shares: isEven ? undefined : arrived,
      sustainedRate: formatRate(Math.min(sum(arrived) / seconds, lowestPastRate(topic, last.now))),
      consumeRate: formatRate(sum(read) / seconds),
      lag: positions && compact(between(positions, end)),
      stored: compact(between(start, end)),
      group: reader === MAIN ? undefined : reader,
      committed: committed ? undefined : false,
      replicationFactor: topic.replicationFactor,
      config: own.length > 0 ? Object.fromEntries(own) : undefined,
      readers: otherReaders?.length ? otherReaders : undefined,
      readersUnknown: otherReaders ? undefined : true,
      managedBy: topic.managedBy,
      keyOrderedBy: orderedBy.get(name),
    };
  });
}

function groupsOf({ groups, workloads }: Observation, { memory }: History): SnapshotFile['groups'] {
  const text = (perSecond?: number) => (perSecond === undefined ? undefined : `${perSecond.toFixed(3)}/s`);
  return [...new Set([...groups.keys(), ...workloads.keys(), ...memory.learned.keys()])].map((name) => {
    const [state, workload, learned] = [groups.get(name), workloads.get(name), memory.learned.get(name)];
    return {
      name,
      state: state?.state,
      learned: learned && { threadRate: text(learned.threadRate), podRate: text(learned.podRate) },
      deployment: workload && {
        name: workload.name,
        replicas: workload.pausedFrom ?? workload.replicas,
        threadsPerPod: workload.threadsPerPod,
        topics: workload.topics,
        rolledOut: workload.rolledOut,
        maxMessageSize: workload.maxMessageSize,
        scaledBy: workload.scaledBy,
        declaresEarliest: workload.target?.declaresEarliest,
      },
      members: state?.members.map(({ host, clientId, assignment }) => ({
        host: host.slice(0, 512),
        clientId: clientId.slice(0, 512),
        reads: assignment.size > 0 ? Object.fromEntries(assignment) : undefined,
      })),
    };
  });
}

/** Two observations, some time apart, as a snapshot. */
export function takeSnapshot(first: Observation, last: Observation, history: History): SnapshotFile {
  const config = commonConfig(last);
  const at = new Date(last.now).toISOString();
  return { at, broker: last.broker, config, topics: topicsOf(first, last, config), groups: groupsOf(last, history) };
}
