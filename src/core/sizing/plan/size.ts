import { REPLICAS_ANNOTATION } from '../../../api/pipeline.js';
import { formatDuration } from '../../../api/units.js';
import { WINDOWS } from '../measure/windows.js';
import type { Workload } from '../../model/observation.js';
import { ceilingOf, outcomeOf, smallestFor, type Speeds } from './assignor.js';
import { type Context, type Profile, sinkOf } from './context.js';
import { type Basis, type GroupLoad, type GroupTopic, isMoving, loadOf, withMore } from './load.js';
import { needOf } from './settings.js';
import {
  type Bounds,
  isExact,
  sameShape,
  type Shape,
  shapesOf,
  threadsOf,
  type Width,
  withLastResorts,
} from './shapes.js';

/** A group grows once its lag is this much of `maxLag`; the rest is time for new pods to start. */
const GROW_AT = 0.6;

export interface Group {
  name: string;
  topics: GroupTopic[];
  width: Width;
  profile: Profile;
  speeds: Speeds;
  /** With the 5-minute rates. */
  load: GroupLoad;
  pin?: number | 'keep';
}

export interface Size extends Shape {
  /** The load that it was chosen for. */
  load: GroupLoad;
  /** What set it off or holds it, beyond the arithmetic. */
  why?: string;
  /** It is not ours to change now, so `maxPods` takes nothing from it. */
  fixed?: boolean;
}

export const presentOf = (workload: Workload): Shape => ({
  replicas: workload.pausedFrom ?? workload.replicas,
  threadsPerPod: workload.threadsPerPod,
});

/** Chooses a group's pods and threads, with no more pods than `most`. */
export function sizeOf(group: Group, context: Context, most = Infinity): Size {
  const { name, profile, load, speeds, width } = group;
  const bounds = { ...profile, maxReplicas: Math.min(profile.maxReplicas, most) };
  const workload = context.observation.workloads.get(name);
  const imposed = imposedSize(group, workload, bounds, context);
  if (imposed) return { ...imposed, load, fixed: true };

  const all = withLastResorts(width, bounds);
  const shapes = all.filter((shape) => threadsOf(shape) <= width.total);
  if (!workload) return { ...smallestFor(shapes, load, speeds).shape, load };
  const present = presentOf(workload);
  const index = all.findIndex((shape) => sameShape(shape, present));
  if (index < 0 || !hasSameTopics(group, workload)) {
    // Its pods are replaced anyway. Fewer of them is a shrink like any other, and waits its turn.
    const asMany = shapes.findIndex((shape) => shape.replicas >= present.replicas);
    const first = asMany >= 0 ? asMany : shapes.findLastIndex((shape) => isExact(shape, width));
    return { ...smallestFor(shapes.slice(first), load, speeds).shape, load };
  }
  const ladder = { present, larger: all.slice(index), smaller: all.slice(0, index + 1) };
  const settled = workload.rolledOut && context.observation.groups.get(name)?.state === 'Stable';
  return (
    (settled ? growForLag(group, ladder, context) : undefined) ??
    growForDeclared(group, ladder, context) ??
    (settled ? shrink(group, ladder, context) : undefined) ?? { load, ...present }
  );
}

function hasSameTopics({ topics }: Group, workload: Workload): boolean {
  const listed = new Set(workload.topics);
  return topics.length === listed.size && topics.every(({ name }) => listed.has(name));
}

/** A size that someone else, a pin or a fault decides. */
function imposedSize(group: Group, workload: Workload | undefined, bounds: Bounds, context: Context) {
  const { name, pin, topics } = group;
  const present = workload && presentOf(workload);
  if (workload?.scaledBy) return { ...presentOf(workload), why: `${workload.scaledBy} scales it` };
  if (typeof pin === 'number')
    return { ...pinned(group, pin, present), why: `the annotation ${REPLICAS_ANNOTATION} pins it` };
  if (!present) return undefined;
  if (pin === 'keep') return { ...present, why: `its entry in ${REPLICAS_ANNOTATION} cannot be read` };
  const sink = sinkOf(context, name);
  const gone = topics.find((topic) => context.listers.has(topic.name) && !context.observation.topics.has(topic.name));
  const cause = sink ? `the output is ${sink}` : gone && `the topic ${gone.name} is missing`;
  return cause && isWithin(present, group.width, bounds) ? { ...present, why: `held while ${cause}` } : undefined;
}

/** An edit of the bounds goes ahead whatever holds the group. */
function isWithin({ replicas, threadsPerPod }: Shape, width: Width, bounds: Bounds): boolean {
  // With few partitions, the smallest size lies under the bounds.
  const smallest = shapesOf(width, bounds)[0]!;
  const [leastThreads, mostThreads] =
    bounds.threadsPerPod === undefined ? [1, bounds.maxThreadsPerPod] : [smallest.threadsPerPod, bounds.threadsPerPod];
  return (
    replicas >= Math.min(bounds.minReplicas, smallest.replicas) &&
    replicas <= bounds.maxReplicas &&
    threadsPerPod >= leastThreads &&
    threadsPerPod <= mostThreads
  );
}

function pinned({ width, profile, load, speeds }: Group, replicas: number, present: Shape | undefined): Shape {
  if (present?.threadsPerPod && (replicas === 0 || replicas === present.replicas))
    return { replicas, threadsPerPod: present.threadsPerPod };
  const count = Math.max(1, replicas);
  const shapes = shapesOf(width, { ...profile, minReplicas: count, maxReplicas: count });
  return { replicas, threadsPerPod: smallestFor(shapes, load, speeds).shape.threadsPerPod };
}

/** Both lists hold the present size. */
interface Ladder {
  present: Shape;
  larger: Shape[];
  smaller: Shape[];
}

const loadBy = (basis: Basis, { topics }: Group, context: Context) => loadOf(topics, basis, context.peakDue, context);

function growForDeclared(group: Group, { present, larger }: Ladder, context: Context): Size | undefined {
  if (!context.peakDue && group.topics.every(({ demand }) => demand.declared === 0)) return undefined;
  const load = loadBy('declared', group, context);
  const allowed = larger.filter((shape, i) => i === 0 || threadsOf(shape) <= group.width.total);
  const { shape } = smallestFor(allowed, load, group.speeds);
  return sameShape(shape, present) ? undefined : { ...shape, load };
}

function growForLag(group: Group, { present, larger }: Ladder, context: Context): Size | undefined {
  const { name, speeds, profile } = group;
  const { measured, timing } = context;
  const figures = measured.groups.get(name);
  if (figures?.produceRate === undefined || group.load.lag === 0) return undefined;
  const able = ceilingOf(present, speeds);
  const { oldest, gain } = movingLagOf(group, context);
  const behind = Math.max(oldest, group.load.lag / able);
  if (behind * 1000 <= GROW_AT * timing.scaled(profile.maxLag)) return undefined;

  // What was committed tells the truth where the capacity is wrong, but only once a resize has left the window.
  const proven = (figures.stableSeconds ?? 0) * 1000 >= timing.scaled(WINDOWS.recent);
  const outrun = proven && gain > 0;
  const rising = outrun || figures.produceRate > able;
  const load = rising ? loadBy('recent', group, context) : group.load;
  let { shape } = smallestFor(larger, load, speeds);
  if (outrun && sameShape(shape, present)) shape = oneSizeUp(group, present, larger, load);
  const why = `it is ${formatDuration(behind * 1000)} behind${rising ? ' and losing ground' : ''}`;
  return sameShape(shape, present) ? undefined : { ...shape, load, why };
}

/** Of the partitions that more pods could help: the age of their oldest record, and how fast their lag rises. */
function movingLagOf({ topics }: Group, context: Context) {
  let oldest = 0;
  let gain = 0;
  for (const { name } of topics)
    for (const partition of context.measured.topics.get(name)?.partitions ?? []) {
      if (!isMoving(partition, context)) continue;
      oldest = Math.max(oldest, partition.lagSeconds ?? 0);
      gain += (partition.produceRate ?? 0) - (partition.consumeRate ?? 0);
    }
  return { oldest, gain };
}

/** The next size with more pods, unless the threads are what is short and it would give them no relief. */
function oneSizeUp({ speeds }: Group, present: Shape, larger: Shape[], load: GroupLoad): Shape {
  const threadsOnly = { ...speeds, pod: Infinity };
  if (!outcomeOf(present, load, threadsOnly).fits && outcomeOf(present, load, speeds).drainSeconds === Infinity)
    return present;
  const next = larger.filter((shape) => shape.replicas > present.replicas);
  return next.find((shape) => threadsOf(shape) >= threadsOf(present)) ?? next[0] ?? present;
}

function shrink(group: Group, { present, smaller }: Ladder, context: Context): Size | undefined {
  const { name, profile, speeds, topics } = group;
  const { measured, timing } = context;
  const figures = measured.groups.get(name);
  if (!figures?.quietPeriod || smaller[0]!.replicas === present.replicas) return undefined;
  // A blocked output that its pods do not tell us of looks like this, and stopping one would lose its queue.
  if (topics.some(({ name }) => measured.topics.get(name)?.partitions.some((each) => !isMoving(each, context))))
    return undefined;
  const now = loadBy('recent', group, context);
  const load = withMore(
    now,
    (figures.quietPeriod.need - needOf(now.rate, now.lag, profile, timing)) * profile.utilization,
  );
  // What the pods have shown is a fact, whatever capacity is assumed or declared.
  const least = Math.min(figures.busyPods, present.replicas);
  const { shape } = smallestFor(
    smaller.filter(({ replicas }) => replicas >= least),
    load,
    speeds,
  );
  const why = `no more was needed for ${formatDuration(figures.quietPeriod.millis)}`;
  return shape.replicas < present.replicas ? { ...shape, load, why } : undefined;
}
