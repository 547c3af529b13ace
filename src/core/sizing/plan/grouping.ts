import { formatRate } from '../../../api/units.js';
import { hasCommitsOn } from '../measure/readers.js';
import { MAIN, ownGroupOf } from '../../model/names.js';
import { type Context, profileOf, sinkOf } from './context.js';
import { type Demand, demandIn, describe } from './demand.js';

export interface Placement {
  group?: string;
  groupReason: string;
}

const LEAST_SHARE = 1 / 5;
const SHARED: Placement = { group: MAIN, groupReason: 'it shares main' };

/** Says which group reads each topic. */
export function placeTopics(context: Context, demands: Map<string, Demand>): Map<string, Placement> {
  const placements = new Map<string, Placement>();
  const free: string[] = [];
  for (const name of context.rules.keys()) {
    const settled = settledPlacement(name, context);
    placements.set(name, settled ?? SHARED);
    if (!settled) free.push(name);
  }
  if (context.pipeline.spec.groups?.some((group) => group.scaleTargetRef)) return placements;

  splitHotTopics(free, placements, demands, context);
  for (const name of free)
    if (placements.get(name) === SHARED && isBetweenGroups(name, context) && demands.get(name)?.measured === undefined)
      placements.set(name, { groupReason: 'it is between groups, and its rate is being measured' });
  return placements;
}

/** Splits stay, and only `group` merges. */
function settledPlacement(name: string, { rules, listers, measured }: Context): Placement | undefined {
  const given = rules.get(name)?.group;
  if (given !== undefined) return { group: given, groupReason: `its entry under topics says group: ${given}` };
  const lister = listers.get(name);
  const group = lister ?? measured.topics.get(name)?.reader ?? MAIN;
  if (group === MAIN) return undefined;
  return { group, groupReason: `${group} ${lister ? 'reads it' : 'holds its furthest commits'}, and a split stays` };
}

/** It was dropped for a split before a restart: putting it back for want of a rate would undo that. */
function isBetweenGroups(name: string, { observation, listers }: Context): boolean {
  if (listers.has(name) || observation.workloads.size === 0) return false;
  return [...observation.groups.keys()].some((group) => hasCommitsOn(observation, group, name));
}

function splitHotTopics(
  free: string[],
  placements: Map<string, Placement>,
  demands: Map<string, Demand>,
  context: Context,
): void {
  const { observation, pipeline, listers, peakAhead } = context;
  const { threadRate, podRate, utilization } = profileOf(context, MAIN);
  const perThread = Math.min(threadRate.perSecond, podRate.perSecond);
  const distrusted = new Set(observation.distrustRates);
  const demandOf = (name: string) => {
    const demand = demands.get(name)!;
    return demandIn(distrusted.has(name) ? { ...demand, measured: 0, base: demand.declared } : demand, peakAhead);
  };
  let total = 0;
  for (const name of demands.keys()) total += demandOf(name).rate;
  const hot = free
    .map((name) => ({ name, demand: demandOf(name) }))
    .filter(({ demand }) => demand.rate > perThread * utilization && demand.rate >= total * LEAST_SHARE * (1 - 1e-9))
    .sort((a, b) => b.demand.rate - a.demand.rate);
  if (hot.length === 0) return;

  const taken = new Set([...placements.values()].map(({ group }) => group!));
  const leastPods = (group: string) => profileOf(context, group).minReplicas;
  let pods = [...taken].reduce((sum, group) => sum + leastPods(group), 0);
  let inMain = [...placements.values()].filter(({ group }) => group === MAIN).length;
  // Of topics that are all hot, one that is already on its way out goes first, so that it is not the one to stay.
  for (const { name, demand } of hot.sort((a, b) => Number(listers.has(a.name)) - Number(listers.has(b.name)))) {
    const group = ownGroupOf(name);
    const stay = (why: string) => placements.set(name, { group: MAIN, groupReason: `it stays in main, since ${why}` });
    if (inMain === 1) stay('it is the last topic there');
    else if (listers.has(name) && sinkOf(context, MAIN)) stay('the output is not keeping up');
    else if (taken.has(group)) stay(`other topics have the group ${group}`);
    else if (pods + leastPods(group) > (pipeline.spec.capacity.maxPods ?? Infinity))
      stay('capacity.maxPods leaves no pod for another group');
    else {
      const share = Math.round((100 * demand.rate) / total);
      const thread = `${Math.round(utilization * 100)}% of ${formatRate(perThread)}`;
      const groupReason = `${describe(demand)} is ${share}% of the traffic, and more than one thread at ${thread}`;
      placements.set(name, { group, groupReason });
      pods += leastPods(group);
      inMain--;
    }
  }
}
