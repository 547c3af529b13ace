import { REPLICAS_ANNOTATION } from '../../../api/pipeline.js';
import { formatCount, formatDuration, formatRate } from '../../../api/units.js';
import { type Finding, finding, plural } from '../../model/findings.js';
import type { Occurrence } from '../measure/peaks.js';
import { outcomeOf, smallestFor } from './assignor.js';
import type { Sized } from './budget.js';
import type { Context } from './context.js';
import { describe } from './demand.js';
import { type GroupLoad, loadOf } from './load.js';
import { needOf } from './settings.js';
import { isExact, type Shape, shapesOf, threadsOf, withLastResorts } from './shapes.js';
import type { Group } from './size.js';
import type { Capacity } from './types.js';

export const capacityText = ({ perSecond, source }: Capacity) => `${formatRate(perSecond)} (${source})`;

function arithmetic({ profile }: Group, load: GroupLoad, { timing }: Context): string {
  const need = formatRate(needOf(load.rate, load.lag, profile, timing));
  const backlog = load.lag > 0 ? ` with ${formatCount(load.lag)} unread` : '';
  const catchUp = load.lag > 0 ? ` and catch up within ${formatDuration(timing.scaled(profile.catchUpWithin))}` : '';
  const goal = `stay under ${Math.round(profile.utilization * 100)}% busy${catchUp}`;
  const speeds = `a pod does ${capacityText(profile.podRate)} and a thread ${capacityText(profile.threadRate)}`;
  return `the load is ${describe(load)}${backlog}, so it needs ${need} to ${goal}; ${speeds}`;
}

/** The bound that keeps every size from carrying a load, with what to do; `field` is absent if it is the partitions. */
function boundOf(
  { width, profile, speeds }: Group,
  load: GroupLoad,
  ladderOf = shapesOf,
): { field?: string; text: string } {
  // The best of all sizes: the chosen one may do a little less, which is not the fault of any bound.
  const best = (bounds: Partial<typeof profile>) => {
    const outcomes = ladderOf(width, { ...profile, ...bounds }).map((shape) => outcomeOf(shape, load, speeds));
    return { served: Math.max(...outcomes.map(({ served }) => served)), fits: outcomes.some(({ fits }) => fits) };
  };
  const now = best({});
  const helps = (bounds: Partial<typeof profile>) => {
    const then = best(bounds);
    return then.served > now.served * 1.02 || (then.fits && !now.fits);
  };
  const { fields, maxReplicas, maxThreadsPerPod, threadsPerPod } = profile;
  const limit = (field: string, value: number, edit: string) => ({ field, text: `${field} is ${value}: ${edit}` });
  const more = Math.min(width.total, 2 * maxReplicas);
  if (threadsPerPod !== undefined && helps({ threadsPerPod: undefined }))
    return limit(fields.threadsPerPod, threadsPerPod, 'change or remove it');
  if (more > maxReplicas && helps({ minReplicas: maxReplicas + 1, maxReplicas: more }))
    return limit(fields.max, maxReplicas, 'raise it');
  if (threadsPerPod === undefined && helps({ minReplicas: maxReplicas, threadsPerPod: 2 * maxThreadsPerPod }))
    return limit(fields.maxThreadsPerPod, maxThreadsPerPod, 'raise it');
  return { text: 'one thread at most reads each partition, so more pods would not help' };
}

/** Why a group has its size, how long its backlog will take, and any finding. */
export function explain({ group, size, wanted }: Sized, context: Context) {
  const { name, speeds, profile } = group;
  const findings: Finding[] = [];
  const runs = threadsOf(size) > 0;
  const drain = runs && group.load.lag > 0 ? outcomeOf(size, group.load, speeds).drainSeconds : runs ? 0 : Infinity;
  const isKnown = size.load.rate > 0 || group.topics.every(({ demand }) => demand.measured !== undefined);
  const parts = [size.why, isKnown ? arithmetic(group, size.load, context) : 'no rate is declared or measured yet'];

  if (typeof group.pin === 'number' && size.replicas === group.pin)
    findings.push(
      finding(
        'GroupPinned',
        group.pin === 0 ? 'warning' : 'info',
        `${name} is pinned at ${plural(group.pin, 'pod')}: remove it from the annotation ${REPLICAS_ANNOTATION} to size it again.`,
      ),
    );
  if (!size.fixed) {
    const bound = bindingBound({ group, size, wanted }, context);
    parts.push(bound?.text, ...notesOn(size, group));
    if (bound?.field) {
      const message = `${name} is short of capacity with ${plural(size.replicas, 'pod')}: ${parts[1]}, but ${bound.text}.`;
      findings.push(finding('GroupAtLimit', 'warning', message));
    }
  }
  if (drain * 1000 > context.timing.scaled(profile.catchUpWithin) && drain < Infinity)
    parts.push(`the backlog drains in ${formatDuration(drain * 1000)}`);
  return { reason: parts.filter(Boolean).join('; '), drainSeconds: drain < Infinity ? drain : undefined, findings };
}

function bindingBound({ group, size, wanted }: Sized, { pipeline }: Context) {
  const { width, profile, speeds } = group;
  if (size.replicas < wanted)
    return {
      field: 'capacity.maxPods',
      text: `capacity.maxPods is ${pipeline.spec.capacity.maxPods} and it wants ${plural(wanted, 'pod')}: raise it`,
    };
  if (outcomeOf(size, size.load, speeds).fits) return undefined;
  // A group may run over its target for as long as its lag is small; only one with nowhere to go is at a bound.
  const larger = withLastResorts(width, profile).filter(({ replicas }) => replicas >= size.replicas);
  const { shape, outcome } = smallestFor(larger, size.load, speeds);
  if (!outcome.fits && shape.replicas === size.replicas) return boundOf(group, size.load, withLastResorts);
  return { text: 'it grows if its lag nears maxLag' };
}

function notesOn(size: Shape, { width, profile }: Group): string[] {
  const notes = [];
  const idle = threadsOf(size) - width.total;
  if (idle > 0) notes.push(`${plural(idle, 'thread')} idle, as ${profile.fields.threadsPerPod} is fixed`);
  else if (!isExact(size, width))
    notes.push(`${plural(threadsOf(size), 'thread')} is the closest fit to ${plural(width.widest, 'partition')}`);
  if (size.replicas < profile.minReplicas || size.threadsPerPod < (profile.threadsPerPod ?? 0))
    notes.push(`more threads would idle on ${plural(width.total, 'partition')}`);
  else if (size.replicas === profile.minReplicas && size.replicas > 1) notes.push(`replicas.min is ${size.replicas}`);
  return notes;
}

/** Says in advance where the bounds cannot carry a peak. */
export function peakFindings(groups: Group[], occurrence: Occurrence, context: Context): Finding[] {
  const { peak, start } = occurrence;
  const title = `The peak "${peak.name}" (${peak.percent}%, from ${new Date(start).toISOString().replace('.000', '')})`;
  const short = (text: string) => finding('PeakBeyondBounds', 'warning', `${title} does not fit: ${text}.`);
  const findings: Finding[] = [];
  let pods = 0;
  for (const group of groups) {
    const load = loadOf(group.topics, 'declared', occurrence, context);
    const { shape, outcome } = smallestFor(shapesOf(group.width, group.profile), load, group.speeds);
    pods += shape.replicas;
    if (outcome.fits) continue;
    const bound = boundOf(group, load);
    const advice = bound.field
      ? bound.text
      : `${bound.text}: its topics need more partitions (see partitions.min and max)`;
    findings.push(short(`in ${group.name}, ${arithmetic(group, load, context)}, but ${advice}`));
  }
  const { maxPods = Infinity } = context.pipeline.spec.capacity;
  if (pods > maxPods) findings.push(short(`it needs ${pods} pods, but capacity.maxPods is ${maxPods}: raise it`));
  return findings;
}
