import { DEFAULT_REPLICAS } from '../../../api/logstash.js';
import type { Spec } from '../../../api/pipeline.js';
import type { Rates } from '../measure/types.js';
import type { Timing } from '../../model/timing.js';
import type { Capacity } from './types.js';

/** What the spec says of one group, its overrides applied. Durations are as written, not scaled. */
export interface GroupSettings extends Rates {
  /** From 0 to 1. */
  utilization: number;
  maxLag: number;
  catchUpWithin: number;
  minReplicas: number;
  maxReplicas: number;
  maxThreadsPerPod: number;
  threadsPerPod?: number;
  /** Where the user sets each bound for this group. */
  fields: Record<'max' | 'maxThreadsPerPod' | 'threadsPerPod', string>;
}

export function settingsOf({ capacity, logstash, groups }: Spec, group: string): GroupSettings {
  const override = groups?.find(({ name }) => name === group);
  const { replicas, maxThreadsPerPod, threadsPerPod } = override ?? {};
  const merged = { ...capacity, ...override?.capacity };
  const { min = DEFAULT_REPLICAS.min, max = DEFAULT_REPLICAS.max } = { ...logstash.replicas, ...replicas };
  // A group's own bound beats an inherited one that contradicts it.
  const minReplicas = replicas?.max === undefined ? min : Math.min(min, max);
  const field = (own: unknown, name: string) => `${own === undefined ? 'logstash' : `groups[${group}]`}.${name}`;
  return {
    threadRate: merged.threadRate,
    podRate: merged.podRate,
    utilization: merged.targetUtilizationPercent / 100,
    maxLag: merged.maxLag,
    catchUpWithin: merged.catchUpWithin,
    minReplicas,
    maxReplicas: Math.max(minReplicas, max),
    maxThreadsPerPod: maxThreadsPerPod ?? logstash.maxThreadsPerPod,
    threadsPerPod: threadsPerPod ?? logstash.threadsPerPod,
    fields: {
      max: field(replicas?.max, 'replicas.max'),
      maxThreadsPerPod: field(maxThreadsPerPod, 'maxThreadsPerPod'),
      threadsPerPod: field(threadsPerPod, 'threadsPerPod'),
    },
  };
}

export interface Capacities {
  threadRate: Capacity;
  podRate: Capacity;
}

const ASSUMED = { threadRate: 10_000, podRate: 25_000 };

/** Declared beats learned, which beats assumed. */
export function capacitiesOf(declared: Rates, learned: Rates, inherited: Rates = {}): Capacities {
  const of = (key: keyof Rates): Capacity => {
    if (declared[key] !== undefined) return { perSecond: declared[key], source: 'declared' };
    const perSecond = learned[key] ?? inherited[key];
    if (perSecond !== undefined) return { perSecond, source: 'learned' };
    return { perSecond: ASSUMED[key], source: 'assumed' };
  };
  return { threadRate: of('threadRate'), podRate: of('podRate') };
}

/** Records a second to provide for: the rate at the target utilisation, and the lag within `catchUpWithin`. */
export const needOf = (
  rate: number,
  lag: number,
  settings: Pick<GroupSettings, 'utilization' | 'catchUpWithin'>,
  timing: Timing,
) => rate / settings.utilization + lag / (timing.scaled(settings.catchUpWithin) / 1000);
