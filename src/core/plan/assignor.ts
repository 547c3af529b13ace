import { type Shape, threadsOf } from './shapes.js';

/** By partition, in the order in which the assignor deals them: by topic, then by number. */
export interface Load {
  rates: Float64Array;
  lags: Float64Array;
}

export interface Speeds {
  thread: number;
  pod: number;
  utilization: number;
  catchUpSeconds: number;
}

/** How a size would fare. Rates are in records a second. */
export interface Outcome {
  /** What it can give of the rates at the target utilisation. */
  steady: number;
  /** What it can give of that and the catching up together. */
  served: number;
  /** Its busiest thread and pod can both do all that is needed. */
  fits: boolean;
  /** Infinity if some thread or pod never catches up. */
  drainSeconds: number;
}

const SLACK = 1 + 1e-9;

/**
 * Deals the partitions as `round_robin` does. With one client id, members sort by thread number (as text) and then
 * by a random id, so each run of `replicas` members has one thread of each pod, in an order that nobody knows. The
 * worst is assumed: one pod has the busiest thread of every run, another the second busiest, and so on.
 */
export function outcomeOf(shape: Shape, load: Load, speeds: Speeds): Outcome {
  const { thread, pod, utilization, catchUpSeconds } = speeds;
  const count = threadsOf(shape);
  const threads = Array.from({ length: count }, () => ({ rate: 0, lag: 0, need: 0 }));
  for (let partition = 0; partition < load.rates.length; partition++) {
    const owner = threads[partition % count]!;
    owner.rate += load.rates[partition]!;
    owner.lag += load.lags[partition]!;
  }
  for (const each of threads) each.need = each.rate / utilization + each.lag / catchUpSeconds;

  const outcome = { steady: 0, served: 0, fits: true, drainSeconds: 0 };
  const check = ({ rate, lag, need }: (typeof threads)[number], speed: number) => {
    if (need > speed * SLACK) outcome.fits = false;
    const seconds = rate < speed ? lag / (speed - rate) : rate > speed * SLACK || lag > 0 ? Infinity : 0;
    outcome.drainSeconds = Math.max(outcome.drainSeconds, seconds);
  };
  const pods = Array.from({ length: shape.replicas }, () => ({ rate: 0, lag: 0, need: 0, steady: 0 }));
  for (let first = 0; first < count; first += shape.replicas) {
    const run = threads.slice(first, first + shape.replicas).sort((a, b) => b.need - a.need);
    run.forEach((each, rank) => {
      check(each, thread);
      const owner = pods[rank]!;
      owner.rate += Math.min(each.rate, thread);
      owner.lag += each.lag;
      owner.need += Math.min(each.need, thread);
      owner.steady += Math.min(each.rate / utilization, thread);
    });
  }
  for (const each of pods) {
    check(each, pod);
    outcome.steady += Math.min(each.steady, pod);
    outcome.served += Math.min(each.need, pod);
  }
  return outcome;
}

/** Sizes that differ by less than this are as good as each other, so that noise buys no pod. */
const AS_GOOD = 0.02;

/** The first of these sizes that carries the load. If none does, the first that does as well as any. */
export function smallestFor(shapes: Shape[], load: Load, speeds: Speeds): { shape: Shape; outcome: Outcome } {
  let tried: { shape: Shape; outcome: Outcome }[] = [];
  for (const shape of shapes) {
    const outcome = outcomeOf(shape, load, speeds);
    if (outcome.fits) return { shape, outcome };
    tried.push({ shape, outcome });
  }
  const keepBest = (figure: 'steady' | 'served') => {
    const best = tried.reduce((most, { outcome }) => Math.max(most, outcome[figure]), 0);
    tried = tried.filter(({ outcome }) => outcome[figure] >= best * (1 - AS_GOOD));
  };
  keepBest('steady');
  const fastest = tried.reduce((least, { outcome }) => Math.min(least, outcome.drainSeconds), Infinity);
  if (fastest === Infinity) keepBest('served');
  const soonEnough = Math.max(fastest * (1 + AS_GOOD), speeds.catchUpSeconds);
  return tried.find(({ outcome }) => outcome.drainSeconds <= soonEnough)!;
}
