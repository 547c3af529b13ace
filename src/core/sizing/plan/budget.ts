import type { Context } from './context.js';
import { needOf } from './settings.js';
import { type Group, presentOf, type Size, sizeOf } from './size.js';

export interface Sized {
  group: Group;
  size: Size;
  /** The pods that it would have but for `capacity.maxPods`. */
  wanted: number;
}

/**
 * Sizes all groups within `capacity.maxPods`. A group keeps the pods that it has and still needs, so that two hungry
 * groups do not trade them back and forth; free pods go to the most strained.
 */
export function sizeAll(groups: Group[], context: Context): Sized[] {
  const all = groups.map((group) => {
    const size = sizeOf(group, context);
    return { group, size, wanted: size.replicas };
  });
  const { maxPods = Infinity } = context.pipeline.spec.capacity;
  const spare = () => maxPods - all.reduce((sum, { size }) => sum + size.replicas, 0);
  if (spare() >= 0) return all;

  const shares = all
    .filter(({ size }) => !size.fixed)
    .map((sized) => {
      const { group, size, wanted } = sized;
      const workload = context.observation.workloads.get(group.name);
      const least = Math.min(wanted, group.profile.minReplicas);
      const pods = Math.max(least, Math.min(wanted, workload ? presentOf(workload).replicas : 0));
      const need = needOf(size.load.rate, size.load.lag, group.profile, context.timing) / group.speeds.pod;
      return { sized, least, pods, need };
    });
  type Share = (typeof shares)[number];
  const byStrain = (a: Share, b: Share) => b.need / b.pods - a.need / a.pods;
  let free = spare() + shares.reduce((sum, { sized, pods }) => sum + sized.wanted - pods, 0);
  while (free !== 0) {
    const step = Math.sign(free);
    const open = shares.filter(({ sized, pods, least }) => (step > 0 ? pods < sized.wanted : pods > least));
    const share = open.sort(byStrain).at(step > 0 ? 0 : -1);
    if (!share) break;
    share.pods += step;
    free -= step;
  }
  const resize = ({ sized }: Share, most: number) => (sized.size = sizeOf(sized.group, context, most));
  for (const share of shares) if (share.pods < share.sized.wanted) resize(share, share.pods);
  // A share may fall between two sizes of its group; what it leaves is offered to the others.
  for (const share of shares.sort(byStrain))
    if (spare() > 0 && share.sized.size.replicas < share.sized.wanted)
      resize(share, share.sized.size.replicas + spare());
  return all;
}
