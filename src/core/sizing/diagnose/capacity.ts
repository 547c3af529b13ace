import { DEFAULT_MAX_PARTITIONS } from '../../../api/topics.js';
import { formatRate } from '../../../api/units.js';
import { plural } from '../../model/findings.js';
import { WINDOWS } from '../measure/windows.js';
import { matcherOf } from '../../model/topic-rules.js';
import { ownerOf, partitionName, partitionsOf } from './members.js';
import type { Check, DiagnoseInputs, GroupView, PartitionView } from './types.js';
import { age, behindText, mean, percent } from './views.js';

/** A partition is hot from this many times the mean of its topic's others. */
const SKEWED = 2;

const busyPods = ({ pods }: GroupView) => pods.filter(({ load }) => load === 'busy');

/** Until then the rate of commits covers a start or a rebalance, and a group that catches up looks too slow. */
const hasRunAWhile = ({ figures }: GroupView, { timing }: DiagnoseInputs) =>
  (figures.stableSeconds ?? 0) * 1000 >= timing.scaled(WINDOWS.recent);

/** Threads can be blamed only once every pod has shown that it is not waiting for its sink. */
function threadsAreMeasured(group: GroupView, inputs: DiagnoseInputs): boolean {
  const running = group.pods.filter(({ ready, terminating }) => ready && !terminating);
  return hasRunAWhile(group, inputs) && running.length > 0 && running.every(({ load }) => load !== undefined);
}

/** A thread that has stood still for most of its lag is not slow, and may soon count as stuck. */
const isRead = ({ stillSeconds, lagSeconds = 0 }: PartitionView) => stillSeconds <= lagSeconds / 2;

export const skew: Check = (group, inputs) => {
  if (!group.struggling || !threadsAreMeasured(group, inputs)) return undefined;
  // What a busy pod leaves unread may yet fit a pod of its own.
  const least = busyPods(group).length > 0 ? group.figures.podRate.perSecond : 0;
  for (const partition of group.late.filter(isRead)) {
    const { produceRate = 0, consumeRate = Infinity } = partition;
    const { partitions, widened, produceRate: total = 0 } = inputs.measured.topics.get(partition.topic)!;
    if (widened || partitions.length === 1 || produceRate <= Math.max(consumeRate, least)) continue;
    if (produceRate < (SKEWED * (total - produceRate)) / (partitions.length - 1)) continue;
    return {
      stage: 'Skew',
      reason: 'HotPartition',
      message:
        `${partitionName(partition)} takes ${percent(produceRate / total)} of its topic's records, ${formatRate(produceRate)}, and ` +
        `is ${age(partition.lagSeconds)} behind; only one thread can read it, so neither pods nor partitions would help: ` +
        `have the producer use a key with more values, or none.`,
    };
  }
  return undefined;
};

export const logstashBusy: Check = (group, inputs) => {
  if (!hasRunAWhile(group, inputs)) return undefined;
  const { pipeline, observation } = inputs;
  const { name, figures, settings, workload } = group;
  const busy = busyPods(group);
  const partitions = figures.topics.reduce((sum, topic) => sum + (observation.topics.get(topic)?.end.length ?? 0), 0);
  if (!group.struggling || busy.length === 0 || !workload || workload.replicas >= partitions) return undefined;
  const others = [...observation.workloads.values()].reduce((sum, { replicas }) => sum + replicas, -workload.replicas);
  const bounds: [number, string][] = [
    [settings.maxReplicas, settings.fields.max],
    [(pipeline.spec.capacity.maxPods ?? Infinity) - others, 'capacity.maxPods'],
    [partitions, 'one for each partition'],
  ];
  const [most, bound] = bounds.reduce((lowest, next) => (next[0] < lowest[0] ? next : lowest));
  const advice =
    workload.replicas < most
      ? `more pods help, up to ${most} (${bound})`
      : `more pods would help, but ${bound} allows no more than ${workload.replicas}: raise it, or give the pods more CPU`;
  const cores = mean(busy.map((pod) => pod.cores!)).toFixed(1);
  return {
    stage: 'Logstash',
    reason: 'WorkersBusy',
    message:
      `${name} is ${behindText(figures)}, with workers ${percent(mean(busy.map(({ stats }) => stats!.workerUtilization)))} busy ` +
      `on ${cores} cores in ${busy.length} of ${plural(group.pods.length, 'pod')}; ${advice}.`,
  };
};

function partitionAdvice(topic: string, { pipeline, observation }: DiagnoseInputs): string {
  const rule = matcherOf(pipeline.spec).ruleOf(topic);
  const { end, managedBy, config } = observation.topics.get(topic)!;
  const { min = 0, max = Math.max(min, DEFAULT_MAX_PARTITIONS) } = rule?.partitions ?? {};
  if (managedBy) return `raise spec.partitions in the KafkaTopic ${managedBy}`;
  if (pipeline.spec.kafka.manage.partitions === 'Recommend') return 'have partitions added';
  if (end.length >= max) return `partitions.max is ${max}, so raise it`;
  if (rule?.ordering === 'Key' || config['cleanup.policy']?.includes('compact'))
    return 'new partitions would reorder keys, so raise partitions.min at a quiet moment';
  return 'partitions are added once the rate has lasted an hour, or at once if you declare rate or raise partitions.min';
}

/** With pods and sink cleared, the threads are what is left. */
export const threadsSaturated: Check = (group, inputs) => {
  const worst = group.late.find(isRead);
  const owner = worst && ownerOf(group, worst);
  if (!group.struggling || !threadsAreMeasured(group, inputs) || !owner || worst.consumeRate === undefined)
    return undefined;
  const behind = `${group.name} is ${behindText(group.figures)}`;
  const { produceRate = 0, consumeRate } = worst;
  const own = partitionsOf(owner, inputs).filter((partition) => partition.consumeRate || partition.lag);
  const threadRate = own.reduce((sum, partition) => sum + (partition.consumeRate ?? 0), 0);
  if (own.length > 1 && produceRate < threadRate)
    return {
      stage: 'Members',
      reason: 'TooFewThreads',
      message:
        `${behind}: one thread reads ${partitionName(worst)} and ${plural(own.length - 1, 'other partition')} at ` +
        `${formatRate(threadRate)}; more threads help, within ${group.settings.fields.max} and ${group.settings.fields.maxThreadsPerPod}, as does a group of its own for that topic.`,
    };
  if (produceRate < consumeRate)
    return {
      stage: 'Partitions',
      reason: 'OldBacklog',
      message:
        `${behind}: a backlog stays in its partitions, and one thread drains each, ${partitionName(worst)} in ` +
        `${age((worst.lag ?? 0) / (consumeRate - produceRate))}; more pods would not help, so wait for it.`,
    };
  const count = inputs.observation.topics.get(worst.topic)!.end.length;
  return {
    stage: 'Partitions',
    reason: 'ThreadsSaturated',
    message:
      `${behind}: ${worst.topic} has ${plural(count, 'partition')}, and the one thread that each can have does not ` +
      `keep up, so more pods would not help; ${partitionAdvice(worst.topic, inputs)}.`,
  };
};
