import { mkdirSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ContainerRun, timestamp, type PodContext } from './container.js';

export const nodeName = 'local';

/** One Pod, from binding to deletion. */
export class PodRun {
  readonly init: ContainerRun[];
  readonly main: ContainerRun[];
  private readonly stopping = new AbortController();
  private readonly startTime = timestamp();
  private readonly transitions = new Map<string, { status: string; lastTransitionTime: string }>();
  private readonly finished: Promise<void>;
  private phase = 'Pending';
  private initialized = false;
  private gone = false;
  private reported = '';
  private reporting = Promise.resolve();
  private killTimer?: NodeJS.Timeout;
  private grace = Infinity;

  constructor(
    readonly context: Omit<PodContext, 'stopping' | 'changed'>,
    pretend: boolean,
  ) {
    const full = { ...context, stopping: this.stopping.signal, changed: () => this.report() };
    const { initContainers = [], containers } = context.pod.spec;
    this.init = initContainers.map((spec) => new ContainerRun(spec, full));
    this.main = containers.map((spec) => new ContainerRun(spec, full));
    this.finished = this.bind().then(() => (pretend ? this.pretend() : this.run()));
  }

  get containers() {
    return [...this.init, ...this.main];
  }

  /** Sends SIGTERM, then SIGKILL after the grace period, then removes the Pod. A later call may shorten the period. */
  terminate(graceSeconds: number) {
    if (graceSeconds >= this.grace) return;
    this.grace = graceSeconds;
    clearTimeout(this.killTimer);
    this.killTimer = setTimeout(() => this.kill(), graceSeconds * 1000).unref();
    if (this.stopping.signal.aborted) return;
    this.stopping.abort();
    for (const { sandbox } of this.containers) void sandbox?.terminate();
    void this.finished.then(async () => {
      const { name, uid } = this.context.pod.metadata;
      await this.reporting;
      await this.persist(() => this.context.api.delete('Pod', name, { gracePeriodSeconds: 0, preconditions: { uid } }));
    });
  }

  /** The Pod object is gone, or the runner is stopping. */
  async discard() {
    this.gone = true;
    this.stopping.abort();
    clearTimeout(this.killTimer);
    this.kill();
    await this.finished;
    if (!process.env.KEEP_LOGS) rmSync(this.context.folders.pod, { recursive: true, force: true });
  }

  private kill() {
    for (const { sandbox } of this.containers) sandbox?.signal('SIGKILL');
  }

  private bind() {
    const { name, namespace, uid } = this.context.pod.metadata;
    const binding = { metadata: { name, uid }, target: { kind: 'Node', name: nodeName } };
    return this.persist(() =>
      this.context.api.call('POST', `/api/v1/namespaces/${namespace}/pods/${name}/binding`, binding),
    );
  }

  private async run() {
    mkdirSync(this.context.folders.pod, { recursive: true });
    this.report();
    const { restartPolicy } = this.context.pod.spec;
    for (const container of this.init) {
      if (!(await container.run(restartPolicy === 'Never' ? 'Never' : 'OnFailure'))) return this.end(false);
      container.set({ ready: true });
    }
    this.initialized = true;
    const results = await Promise.all(this.main.map((container) => container.run(restartPolicy)));
    this.end(results.every(Boolean));
  }

  private pretend() {
    const done = { ready: true, state: { terminated: { exitCode: 0, reason: 'Completed' } } };
    const running = { ready: true, started: true, state: { running: { startedAt: this.startTime } } };
    const once = this.context.pod.spec.restartPolicy !== 'Always';
    this.initialized = true;
    for (const container of this.init) container.set(done);
    for (const container of this.main) container.set(once ? { ...done, ready: false } : running);
    if (once) this.end(true);
  }

  private end(succeeded: boolean) {
    this.phase = succeeded ? 'Succeeded' : 'Failed';
    this.report();
  }

  private status() {
    if (this.phase === 'Pending' && this.main.every(({ status }) => status.started !== undefined))
      this.phase = 'Running';
    const ready = this.main.every(({ status }) => status.ready);
    const facts = { PodScheduled: true, Initialized: this.initialized, ContainersReady: ready, Ready: ready };
    const conditions = Object.entries(facts).map(([type, holds]) => {
      const status = holds ? 'True' : 'False';
      if (this.transitions.get(type)?.status !== status)
        this.transitions.set(type, { status, lastTransitionTime: timestamp() });
      return { type, ...this.transitions.get(type) };
    });
    const { podIP } = this.context.pod.status;
    return {
      ...{
        phase: this.phase,
        conditions,
        startTime: this.startTime,
        hostIP: '127.0.0.1',
        podIP,
        podIPs: [{ ip: podIP }],
      },
      initContainerStatuses: this.init.map(({ status }) => status),
      containerStatuses: this.main.map(({ status }) => status),
    };
  }

  /** Writes the status, one write at a time and only when it has changed. */
  private report() {
    this.reporting = this.reporting.then(async () => {
      const status = this.status();
      if (JSON.stringify(status) === this.reported) return;
      this.reported = JSON.stringify(status);
      const { name, uid } = this.context.pod.metadata;
      // The uid keeps this from a StatefulSet's next pod of the same name.
      await this.persist(() => this.context.api.patch('Pod', `${name}/status`, { metadata: { uid }, status }));
    });
  }

  /** Repeats a write while the API server is away. These refusals mean that the Pod has gone or was replaced. */
  private async persist(write: () => Promise<unknown>) {
    while (!this.gone) {
      try {
        await write();
        return;
      } catch (error) {
        if ([404, 409].includes(error.status) || /metadata\.uid|is being deleted/.test(error.message)) return;
        if ([400, 422].includes(error.status)) return console.error(`Pod runner: ${error.message}`);
        await sleep(250);
      }
    }
  }
}
