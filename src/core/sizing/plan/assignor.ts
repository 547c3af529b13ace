import { type Shape, threadsOf } from './shapes.js';

/** By partition, in the order in which the assignor deals them: by topic, then by number. */
export interface Load {
  rates: number[];
  lags: number[];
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
  const { replicas } = shape;
  const count = threadsOf(shape);
  const threads: Work[] = [];
  for (let first = 0; first < count; first++) {
    const work = { rate: 0, lag: 0, steady: 0, need: 0 };
    for (let partition = first; partition < load.rates.length; partition += count) {
      work.rate += load.rates[partition]!;
      work.lag += load.lags[partition]!;
    }
    work.steady = work.rate / speeds.utilization;
    work.need = work.steady + work.lag / speeds.catchUpSeconds;
    // Keeps each run in order, busiest first.
    let place = first;
    for (; place % replicas > 0 && threads[place - 1]!.need < work.need; place--) threads[place] = threads[place - 1]!;
    threads[place] = work;
  }

  const outcome = { steady: 0, served: 0, fits: true, drainSeconds: 0 };
  for (let rank = 0; rank < replicas; rank++) {
    const pod = { rate: 0, lag: 0, steady: 0, need: 0 };
    for (let place = rank; place < count; place += replicas) {
      const work = threads[place]!;
      judge(outcome, work, speeds.thread);
      pod.rate += Math.min(work.rate, speeds.thread);
      pod.lag += work.lag;
      pod.steady += Math.min(work.steady, speeds.thread);
      pod.need += Math.min(work.need, speeds.thread);
    }
    judge(outcome, pod, speeds.pod);
    outcome.steady += Math.min(pod.steady, speeds.pod);
    outcome.served += Math.min(pod.need, speeds.pod);
  }
  return outcome;
}

/** What falls to one thread or pod. */
interface Work {
  rate: number;
  lag: number;
  steady: number;
  need: number;
}

function judge(outcome: Outcome, { rate, lag, need }: Work, speed: number): void {
  if (need > speed * SLACK) outcome.fits = false;
  if (rate < speed) outcome.drainSeconds = Math.max(outcome.drainSeconds, lag / (speed - rate));
  else if (lag > 0 || rate > speed * SLACK) outcome.drainSeconds = Infinity;
}

/** The most that a size can read, were the load spread perfectly. */
export const ceilingOf = (shape: Shape, { pod, thread }: Speeds) =>
  Math.min(shape.replicas * pod, threadsOf(shape) * thread);

/** Sizes that differ by less than this are as good as each other, so that noise buys no pod. */
const AS_GOOD = 0.02;

/** The first of these sizes that carries the load. If none does, the first that does as well as any. */
export function smallestFor(shapes: Shape[], load: Load, speeds: Speeds): { shape: Shape; outcome: Outcome } {
  const largest = outcomeOf(shapes.at(-1)!, load, speeds);
  let tried: { shape: Shape; outcome: Outcome }[] = [];
  for (const shape of shapes) {
    if (ceilingOf(shape, speeds) < largest.steady * (1 - AS_GOOD)) continue;
    const outcome = shape === shapes.at(-1) ? largest : outcomeOf(shape, load, speeds);
    if (outcome.fits) return { shape, outcome };
    tried.push({ shape, outcome });
  }
  for (const figure of ['steady', 'served'] as const) {
    const best = Math.max(...tried.map(({ outcome }) => outcome[figure]));
    tried = tried.filter(({ outcome }) => outcome[figure] >= best * (1 - AS_GOOD));
    const fastest = Math.min(...tried.map(({ outcome }) => outcome.drainSeconds));
    const soonEnough = Math.max(fastest * (1 + AS_GOOD), speeds.catchUpSeconds);
    if (fastest < Infinity) return tried.find(({ outcome }) => outcome.drainSeconds <= soonEnough)!;
  }
  return tried[0]!;
}
