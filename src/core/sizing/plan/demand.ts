import type { TopicRule } from '../../../api/topics.js';
import { formatRate } from '../../../api/units.js';
import type { Occurrence } from '../measure/peaks.js';
import type { Context } from './context.js';

/** A rate, and the words that say where it comes from: `33.3k/s in "sale"`. */
export interface Evidence {
  rate: number;
  source: string;
}

export const describe = ({ rate, source }: Evidence) => `${formatRate(rate)} ${source}`;

export const highest = (...all: Evidence[]) => all.reduce((best, next) => (next.rate > best.rate ? next : best));

export const inPeak = (rate: number, occurrence: Occurrence | undefined): Evidence => ({
  rate: occurrence ? (rate * occurrence.peak.percent) / 100 : 0,
  source: `in "${occurrence?.peak.name}"`,
});

export interface Demand {
  /** Its share of its rule's `rate`. */
  declared: number;
  /** The part of that share which does not rest on a rate that was measured only briefly. */
  firm: number;
  /** The 5-minute rate. */
  measured?: number;
  /** What a peak multiplies. */
  base: number;
}

/**
 * A pattern's `rate` is the total of its topics. Each keeps its measured part, and what is missing from the total is
 * spread evenly: in proportion, one test record would claim it all.
 */
export function demandsOf({ rules, measured, peakAhead }: Context): Map<string, Demand> {
  const totals = new Map<TopicRule, { count: number; measured: number; base: number }>();
  const parts = [...rules].map(([name, rule]) => {
    const figures = measured.topics.get(name);
    const base = (peakAhead && figures?.beforePeak().rate) ?? 0;
    const total = totals.get(rule) ?? { count: 0, measured: 0, base: 0 };
    total.count++;
    total.measured += figures?.meanRate ?? 0;
    total.base += base;
    totals.set(rule, total);
    return { name, whole: rule.rate ?? 0, rate: figures?.meanRate, base, total };
  });
  return new Map(
    parts.map(({ name, whole, rate, base, total }) => {
      const share = (own: number, all: number) =>
        all > whole ? (own * whole) / all : own + (whole - all) / total.count;
      const declared = share(rate ?? 0, total.measured);
      const firm = Math.min(declared, whole / total.count);
      return [name, { declared, firm, measured: rate, base: Math.max(base, share(base, total.base)) }];
    }),
  );
}

/** What a topic must be read at, with this peak. A declared rate wins a tie, as it is the firmer reason. */
export const demandIn = ({ declared, measured = 0, base }: Demand, peak: Occurrence | undefined) =>
  highest({ rate: declared, source: 'declared' }, { rate: measured, source: 'measured' }, inPeak(base, peak));

/** The highest rate that justifies partitions, which cannot be taken back. */
export function lastingDemand(name: string, { firm }: Demand, { measured, peakAhead }: Context): Evidence {
  const figures = measured.topics.get(name);
  const grownAt = figures?.grownAtRate;
  const sustained = grownAt === undefined ? (figures?.sustainedRate() ?? 0) : 0;
  const base = peakAhead ? Math.min(figures?.beforePeak().sustained ?? 0, grownAt ?? Infinity) : 0;
  return highest(
    { rate: firm, source: 'declared' },
    { rate: sustained, source: 'sustained for an hour' },
    inPeak(Math.max(firm, base), peakAhead),
  );
}
