import type { Pipeline } from '../../../api/pipeline.js';
import type { Observation } from '../../model/observation.js';
import type { Moment } from './groups.js';
import type { Memory, Samples } from './history.js';
import { isDue, peaksAhead } from './peaks.js';
import type { TopicFigures } from './types.js';
import { WINDOWS } from './windows.js';

/**
 * Records each topic's rates when a peak's lead begins, and gives the figures those until the peak's own traffic has
 * left the 5-minute rate. Otherwise a peak would multiply itself.
 */
export function keepBaselines(
  before: Memory['beforePeak'],
  topics: Map<string, TopicFigures>,
  { pipeline, observation }: { pipeline: Pipeline; observation: Observation },
  { now, timing }: Moment,
): Memory['beforePeak'] {
  const near = peaksAhead(pipeline.spec.capacity.peaks, now - timing.scaled(WINDOWS.mean)).filter((o) => isDue(o, now));
  if (near.length === 0) return before.size > 0 ? new Map() : before;
  const begun = near.some(({ start }) => now - start > timing.scaled(WINDOWS.least));
  const baselines: Memory['beforePeak'] = new Map();
  for (const [name, figures] of topics) {
    if (observation.topics.get(name)?.statedRate !== undefined) continue;
    const baseline = before.get(name) ?? (begun || figures.meanRate === undefined ? undefined : figures.beforePeak());
    if (baseline) baselines.set(name, baseline);
    figures.beforePeak = () => baseline ?? {};
  }
  return baselines;
}

/** Notes the topics that have just gained partitions, and tells the figures of those that did so within a day. */
export function keepGrowth(
  before: Memory['grown'],
  topics: Map<string, TopicFigures>,
  { tracks }: Samples,
  { now, timing }: Moment,
): Memory['grown'] {
  const grown = new Map([...before].filter(([, { at }]) => now - at < timing.scaled(WINDOWS.partitionStep)));
  for (const [name, figures] of topics) {
    // With no sustained rate, it was not a measured one that the partitions were added for.
    const rate = tracks.get(name)?.widenedAt === now ? figures.sustainedRate() : undefined;
    if (rate && !grown.has(name)) grown.set(name, { at: now, rate });
    figures.grownAtRate = grown.get(name)?.rate;
  }
  return grown;
}
