/** A fluid model of one topic and the pods that read it, in steps of 15 s. */

export const STEP = 15;
export const PARTITIONS = 48;
export const THREAD_RATE = 10_000;
export const POD_RATE = 25_000;
export const PODS = { min: 1, max: 24 };
export const PEER_THREADS = 4;
export const LATE = 300;
const SECONDS = { start: 60, rebalance: 15, rollout: 30 };
/** Consumers commit every 5 s, so a commit trails its reader by half of that. */
const COMMIT_DELAY = 2.5;

export interface Size {
  replicas: number;
  threadsPerPod: number;
}

/** What a policy may look at. */
export interface View {
  seconds: number;
  /** The end offset of each partition; traffic is spread evenly. */
  end: number;
  commits: Float64Array;
  /** Of all partitions, by their commits. */
  lag: number;
  /** Records a second in the last step. */
  consumed: number;
  /** The share of the last step for which the busiest pod or thread worked. */
  busy: number;
  wanted: Size;
  running: Size;
  paused: boolean;
}

export type Policy = (view: View) => Size;

const same = (a: Size, b: Size) => a.replicas === b.replicas && a.threadsPerPod === b.threadsPerPod;

/** Reads for one step, with partitions dealt to threads and threads to pods in turn. Returns how busy the busiest was. */
function consume(read: Float64Array, end: number, { replicas, threadsPerPod }: Size, speed: number): number {
  const count = Math.min(PARTITIONS, replicas * threadsPerPod);
  const [threadMost, podMost] = [THREAD_RATE * speed * STEP, POD_RATE * speed * STEP];
  const threads = new Array(count).fill(0);
  const pods = new Array(replicas).fill(0);
  const left = { threads: threads.map(() => threadMost), pods: pods.map(() => podMost) };
  // A pod serves its partitions in proportion to their lag. What a full thread leaves goes to the others next round.
  for (let round = 0, again = true; again && round < count; round++) {
    threads.fill(0);
    pods.fill(0);
    for (let p = 0; p < PARTITIONS; p++) if (left.threads[p % count] > 1) threads[p % count] += end - read[p];
    for (let t = 0; t < count; t++) pods[t % replicas] += threads[t];
    const podShares = pods.map((lag, pod) => Math.min(1, Math.max(0, left.pods[pod]) / lag));
    again = false;
    for (let t = 0; t < count; t++) {
      if (threads[t] === 0) continue;
      const share = Math.min(podShares[t % replicas], left.threads[t] / threads[t]);
      again ||= share < podShares[t % replicas];
      left.threads[t] -= share * threads[t];
      left.pods[t % replicas] -= share * threads[t];
      for (let p = t; p < PARTITIONS; p += count) read[p] = share === 1 ? end : read[p] + share * (end - read[p]);
    }
  }
  return 1 - Math.min(Math.min(...left.threads) / threadMost, Math.min(...left.pods) / podMost);
}

/** Replays `rates` (records a second, one for each step). `speed` is the pods' real speed, as a share of the nominal. */
export function simulate(rates: Float64Array, policy: Policy, first: Size, speed = 1) {
  const series = { pods: new Float32Array(rates.length), age: new Float32Array(rates.length) };
  const ends = new Float64Array(rates.length + 1);
  const read = new Float64Array(PARTITIONS);
  const commits = new Float64Array(PARTITIONS);
  let [wanted, running] = [first, first];
  let [readyAt, pausedUntil, leaving, oldest, resizes] = [0, 0, 0, 0, 0];

  for (let step = 0; step < rates.length; step++) {
    const seconds = step * STEP;
    if (seconds >= pausedUntil) leaving = 0;
    const isRollout = wanted.threadsPerPod !== running.threadsPerPod;
    if (!same(wanted, running) && seconds >= readyAt) {
      pausedUntil = seconds + (isRollout ? SECONDS.rollout : SECONDS.rebalance);
      leaving = isRollout ? running.replicas : 0;
      running = wanted;
    }
    const overlap = wanted.threadsPerPod === running.threadsPerPod ? leaving : running.replicas;
    series.pods[step] = wanted.replicas + overlap;

    const end = (ends[step + 1] = ends[step] + (rates[step] * STEP) / PARTITIONS);
    const before = read.slice();
    const paused = seconds < pausedUntil;
    const busy = paused ? 0 : consume(read, end, running, speed);
    let [lag, consumed, least] = [0, 0, end];
    for (let p = 0; p < PARTITIONS; p++) {
      commits[p] = read[p] - ((read[p] - before[p]) * COMMIT_DELAY) / STEP;
      lag += end - commits[p];
      consumed += (read[p] - before[p]) / STEP;
      least = Math.min(least, read[p]);
    }
    while (oldest <= step && ends[oldest + 1] <= least) oldest++;
    const into = oldest > step ? 0 : (least - ends[oldest]) / (ends[oldest + 1] - ends[oldest]);
    series.age[step] = (step + 1 - oldest - into) * STEP;

    const next = policy({ seconds: seconds + STEP, end, commits, lag, consumed, busy, wanted, running, paused });
    if (same(next, wanted)) continue;
    resizes++;
    const needsPods = next.threadsPerPod !== running.threadsPerPod || next.replicas > running.replicas;
    readyAt = seconds + STEP + (needsPods ? SECONDS.start : 0);
    wanted = { replicas: next.replicas, threadsPerPod: next.threadsPerPod };
  }
  return {
    ...series,
    podHours: (series.pods.reduce((sum, pods) => sum + pods, 0) * STEP) / 3600,
    lateMinutes: (series.age.filter((age) => age > LATE).length * STEP) / 60,
    worstSeconds: series.age.reduce((worst, age) => Math.max(worst, age), 0),
    resizes,
  };
}
export type Run = ReturnType<typeof simulate>;
