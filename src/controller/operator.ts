import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { timingAt } from '../core/model/timing.js';
import { connectKube, KubeError, type Kube } from '../io/kube/index.js';
import { Election, leaseNameOf } from './runtime/election.js';
import { Metrics } from './runtime/metrics.js';
import { Queue } from './runtime/queue.js';
import { Reconciler } from './reconciler.js';
import { serve, type Address } from './runtime/server.js';

export interface OperatorOptions {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  selector?: string;
  leaderElect?: boolean;
  leaderNamespace?: string;
  listen: Address;
  timeScale: number;
}

/** How long running passes get at shutdown. Any pass can be cut short safely, and a standby is waiting. */
const DRAIN_MS = 1000;

export class SelectorError extends Error {}

/** Runs until `stop` fires or another process takes the lease. */
export async function runOperator(options: OperatorOptions, log: Logger, stop: AbortSignal) {
  const { namespace, selector } = options;
  const stopped = once(stop, 'abort').then(() => 'stopped' as const);
  const mayWrite = (): boolean => !stop.aborted && (election?.mayWrite() ?? true);
  const kube = await connectKube({ ...options, mayWrite });
  const lease = { namespace: options.leaderNamespace ?? kube.defaultNamespace, name: leaseNameOf(namespace, selector) };
  const election = options.leaderElect ? new Election(kube, { ...lease, log }) : undefined;
  if (selector) await Promise.race([checkSelector(kube, namespace, selector), stopped]);

  const timing = timingAt(options.timeScale);
  const queue: Queue = new Queue({
    run: (key) => reconciler.reconcile(key),
    onError: (pipeline, error, retryMs) => log.warn({ pipeline, ...describe(error), retryMs }, 'pass failed'),
    firstRetryMs: timing.poll / 2,
    lastRetryMs: Math.max(timing.scaled(30_000), timing.poll),
  });
  const reconciler: Reconciler = new Reconciler({
    kube,
    namespace,
    selector,
    timing,
    log,
    mayWrite,
    enqueue: queue.add.bind(queue),
    timePass: (pass) => metrics.timePass(pass),
  });
  let leading = false;
  const metrics = new Metrics(() => ({
    leader: leading && mayWrite(),
    waiting: queue.waiting,
    running: queue.running,
    // What a deposed leader knew would contradict its successor's series.
    statuses: leading && mayWrite() ? reconciler.statuses() : [],
  }));
  const server = await serve(options.listen, {
    unready() {
      // A standby is ready, or no rollout of the operator could finish.
      if (!leading) return election?.reachable ? undefined : 'cannot read or write the lease';
      if (!mayWrite()) return stop.aborted ? 'stopping' : 'cannot renew the lease';
      return reconciler.healthy ? undefined : 'not in step with the Kubernetes API server';
    },
    metrics: () => metrics.text(),
    onError: (error) => log.error(describe(error), 'could not answer a request'),
  });
  log.info({ address: server.address(), namespace, selector, identity: election?.identity }, 'started');

  const lead = async () => {
    leading = true;
    log.info('leading');
    await reconciler.start();
    if (stop.aborted) return;
    log.info('caches are synced');
    queue.start();
  };
  const term = election?.run(() => void lead()).then(() => 'deposed' as const);
  if (!election) void lead();
  const outcome = await Promise.race([stopped, term ?? stopped]);

  if (outcome === 'deposed') log.error('lost the lease: exiting, to start again as a standby');
  else log.info('stopping');
  await Promise.race([queue.stop(), sleep(DRAIN_MS)]);
  void reconciler.stop();
  await election?.resign();
  kube.close();
  server.close();
  return outcome;
}

/** The API server is the judge of a selector's syntax. Any other failure is the caches' to retry. */
async function checkSelector(kube: Kube, namespace: string | undefined, selector: string) {
  try {
    await kube.list('SyncPipeline', namespace, { labelSelector: `${selector},syncpipeline.dev/no-such-label` });
  } catch (error) {
    if (error instanceof KubeError && error.invalid) throw new SelectorError(`--selector: ${error.message}`);
  }
}

/** Never the error itself, whose fields may hold what a server answered. Only a bug of ours needs its stack. */
function describe(error: unknown) {
  const isBug = error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError;
  return { error: error instanceof Error ? error.message : String(error), stack: isBug ? error.stack : undefined };
}
