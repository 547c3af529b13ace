import type { Occurrence } from '../measure/peaks.js';
import type { PartitionFigures, TopicFigures } from '../measure/types.js';
import { WINDOWS } from '../measure/windows.js';
import type { Load } from './assignor.js';
import type { Context } from './context.js';
import { type Demand, demandIn, type Evidence, highest, inPeak } from './demand.js';

export interface GroupTopic {
  name: string;
  partitions: number;
  demand: Demand;
}

export interface GroupLoad extends Load, Evidence {
  lag: number;
}

/** Unlike `stuck`, this does not start afresh with each rebalance, which would let a stuck partition buy pods. */
export const isMoving = ({ stillSeconds }: PartitionFigures, { timing }: Context) =>
  stillSeconds * 1000 < timing.scaled(WINDOWS.stuck);

export type Basis = 'declared' | 'mean' | 'recent';

/**
 * What each partition will ask of a group. `declared` counts only declared rates and the peak, with no lag; `mean` the
 * 5-minute rate as well; `recent` the 1-minute rate too.
 */
export function loadOf(topics: GroupTopic[], basis: Basis, peak: Occurrence | undefined, context: Context): GroupLoad {
  const load: GroupLoad = { rates: [], lags: [], rate: 0, lag: 0, source: 'measured' };
  let largest = 0;
  for (const { name, partitions, demand } of topics) {
    const figures = context.measured.topics.get(name);
    const { rate, source } = rateOf(demand, figures?.produceRate, basis, peak);
    if (rate > largest) [largest, load.source] = [rate, source];
    load.rate += rate;
    for (const own of spread(rate, rate === demand.declared, partitions, figures)) load.rates.push(own);
    // A commit that stands still says nothing against a topic that no pod of ours is reading.
    const isUnread = !context.observation.workloads.get(context.listers.get(name) ?? '')?.replicas;
    for (let partition = 0; partition < partitions; partition++) {
      const own = figures?.partitions[partition];
      // An old backlog stays in its old partitions. No pod can help a stuck one.
      const lag = basis !== 'declared' && own && (isUnread || isMoving(own, context)) ? (own.lag ?? 0) : 0;
      load.lags.push(lag);
      load.lag += lag;
    }
  }
  return load;
}

/** Measured traffic falls where it does now, unless the partitions are changing. What is only declared falls evenly. */
function spread(rate: number, isDeclared: boolean, partitions: number, figures: TopicFigures | undefined): number[] {
  if (!figures?.meanRate || figures.widened || figures.partitions.length !== partitions)
    return new Array<number>(partitions).fill(rate / partitions);
  const factor = Math.min(rate / figures.meanRate, isDeclared ? 1 : Infinity);
  const even = (rate - figures.meanRate * factor) / partitions;
  return figures.partitions.map(({ meanRate = 0 }) => even + meanRate * factor);
}

function rateOf(demand: Demand, recent: number | undefined, basis: Basis, peak: Occurrence | undefined): Evidence {
  if (basis === 'declared') return highest({ rate: demand.declared, source: 'declared' }, inPeak(demand.base, peak));
  const mean = demandIn(demand, peak);
  return basis === 'mean' ? mean : highest(mean, { rate: recent ?? 0, source: 'in the last minute' });
}

/** The load with more traffic, spread evenly. */
export function withMore(load: GroupLoad, rate: number): GroupLoad {
  if (rate <= 0) return load;
  return { ...load, rates: load.rates.map((own) => own + rate / load.rates.length), rate: load.rate + rate };
}
