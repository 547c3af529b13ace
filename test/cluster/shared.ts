import { startKafka } from './kafka.js';
import { startKubernetes, type KubernetesOptions } from './kubernetes.js';
import { startPodRunner, type RunnerOptions } from './pods/runner.js';
import { lazy } from './process.js';

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** Kubernetes with a pod runner. A test that restarts the API server needs its own. */
export async function startCluster(options: KubernetesOptions & RunnerOptions = {}) {
  const kubernetes = await startKubernetes(options);
  const runner = await startPodRunner(kubernetes, options);
  return { kubernetes, runner, stop: () => runner.stop().then(kubernetes.stop) };
}

/** Started by the first test that asks, and shared by all in this process until it exits. */
export const sharedCluster = lazy(startCluster);
export const sharedKafka = lazy(startKafka);
