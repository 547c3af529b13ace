/** The scaling rules of KEDA and of the Flink autoscaler, written from their sources and documentation. */
import { PARTITIONS, PEER_THREADS, PODS, type Policy, STEP, type View } from './autoscale-model.js';

const DIVISORS = Array.from({ length: PARTITIONS }, (_, i) => i + 1).filter((n) => PARTITIONS % n === 0);
const pods = (replicas: number) => ({
  replicas: Math.max(PODS.min, Math.min(PODS.max, replicas)),
  threadsPerPod: PEER_THREADS,
});

export const KEDA_DEFAULT = { threshold: 10, window: 300, even: false, behavior: false };
export const KEDA_TUNED = { threshold: 6e6, window: 3600, even: true, behavior: true };

/** KEDA's Kafka scaler, feeding a HorizontalPodAutoscaler that syncs every 15 s. */
export function keda({ threshold, window, even, behavior }: typeof KEDA_DEFAULT): Policy {
  let recent: { seconds: number; replicas: number }[] = [];
  return ({ seconds, lag, wanted: { replicas } }) => {
    let metric = even ? (DIVISORS.find((d) => d * threshold >= lag) ?? PARTITIONS) * threshold : lag;
    if (Math.floor(metric / threshold) > PARTITIONS) metric = PARTITIONS * threshold;
    const advised = Math.abs(metric / (threshold * replicas) - 1) <= 0.1 ? replicas : Math.ceil(metric / threshold);
    recent = recent.filter((earlier) => seconds - earlier.seconds < window && earlier.replicas > advised);
    recent.push({ seconds, replicas: advised });
    const most = Math.max(2 * replicas, behavior ? replicas + 4 : 4);
    return pods(advised > replicas ? Math.min(advised, most) : Math.min(replicas, recent[0].replicas));
  };
}

export const FLINK_DEFAULT = { target: 0.7, boundary: 0.3, window: 900, stabilize: 300, restart: 300, down: 3600 };
export const FLINK_TUNED = { target: 0.9, boundary: 0.1, window: 120, stabilize: 60, restart: 15, down: 900 };
const FLINK = { loop: 60, catchUp: 1800, backlog: 300, leastFactor: 0.4 };

/** The BALANCED alignment: the first count that divides the partitions, or gives each reader fewer than the target. */
function aligned(target: number, current: number): number {
  for (let p = target; p <= (target > current ? PODS.max : current); p++)
    if (PARTITIONS % p === 0 || Math.floor(PARTITIONS / p) < Math.floor(PARTITIONS / target)) return p;
  return target;
}

/** The Flink autoscaler's DS2 rule, with a pod as its unit of parallelism. It measures the pods' true speed. */
export function flink({ target, boundary, window, stabilize, restart, down }: typeof FLINK_DEFAULT): Policy {
  let samples: Pick<View, 'lag' | 'consumed' | 'busy'>[] = [];
  let restartedAt = 0;
  let shrink: { since: number; replicas: number } | undefined;
  return ({ seconds, lag, consumed, busy, wanted, running, paused }) => {
    if (paused || wanted.replicas !== running.replicas) [restartedAt, samples] = [seconds, []];
    if (seconds - restartedAt >= stabilize) samples = [...samples.slice(-window / STEP), { lag, consumed, busy }];
    if (seconds % FLINK.loop !== 0 || samples.length <= window / STEP) return wanted;

    const mean = (key: 'consumed' | 'busy') => samples.slice(1).reduce((sum, s) => sum + s[key], 0) / (window / STEP);
    const arriving = Math.max(0, mean('consumed') + (lag - samples[0].lag) / window);
    const able = mean('busy') > 0 ? mean('consumed') / mean('busy') : Infinity;
    const need = (utilization: number) => arriving / utilization + (lag + arriving * restart) / FLINK.catchUp;
    const isShort = able < arriving / Math.min(1, target + boundary) + lag / FLINK.catchUp;
    const isIdle = able > need(target - boundary) && !(lag / mean('consumed') > FLINK.backlog);
    const { replicas } = wanted;
    const raw = Math.ceil(Math.max(FLINK.leastFactor, need(target) / able) * replicas);
    const next = pods(aligned(pods(raw).replicas, replicas));
    if (next.replicas >= replicas) {
      shrink = undefined;
      return isShort ? next : wanted;
    }
    shrink = { since: shrink?.since ?? seconds, replicas: Math.max(shrink?.replicas ?? 0, next.replicas) };
    if (seconds - shrink.since < down || !isIdle) return wanted;
    const smaller = pods(shrink.replicas);
    shrink = undefined;
    return smaller;
  };
}
