import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../api.js';
import type { Container, Launch } from '../image.js';
import { environmentOf, expand } from './environment.js';
import { passes } from './probes.js';
import { hostPathOf, startSandbox, type Sandbox } from './sandbox.js';
import { mountsOf, type Folders } from './volumes.js';

export type Launcher = (container: Container) => Launch | Promise<Launch>;

/** What a container needs of its Pod. */
export interface PodContext {
  api: Api;
  /** With `spec.nodeName` and `status.podIP` filled in. */
  pod;
  folders: Folders;
  stopping: AbortSignal;
  env(): Record<string, string>;
  pull(image: string): Promise<Launcher>;
  changed(): void;
}

export const timestamp = () => new Date().toISOString().replace(/\.\d+/, '');

/** One container of a Pod, through all its restarts. */
export class ContainerRun {
  status;
  sandbox?: Sandbox;
  /** One for each start, the latest last. */
  readonly logFiles: string[] = [];

  constructor(
    readonly spec,
    private readonly context: PodContext,
  ) {
    const state = { waiting: { reason: 'PodInitializing' } };
    this.status = { name: spec.name, image: spec.image, imageID: '', ready: false, restartCount: 0, state };
  }

  set(change) {
    this.status = { ...this.status, ...change };
    this.context.changed();
  }

  /** Runs until the policy allows no restart or the Pod stops. True if it then had exited with 0. */
  async run(restartPolicy: string) {
    const { stopping } = this.context;
    const pause = (ms: number) => sleep(ms, undefined, { signal: stopping }).catch(() => {});
    while (!stopping.aborted) {
      const terminated = await this.once().catch((error) => {
        const reason = error.reason ?? 'CreateContainerConfigError';
        this.set({ state: { waiting: { reason, message: error.message } } });
      });
      if (!terminated) {
        await pause(1000);
        continue;
      }
      this.set({ ready: false, started: false, state: { terminated } });
      const succeeded = terminated.exitCode === 0;
      if (stopping.aborted || restartPolicy === 'Never' || (succeeded && restartPolicy === 'OnFailure'))
        return succeeded;
      // As with the kubelet, the first restart is immediate. Its back-off is ten times ours.
      const starts = this.logFiles.length;
      this.set({ lastState: { terminated } });
      if (starts === 1) continue;
      this.set({ state: { waiting: { reason: 'CrashLoopBackOff', message: 'back-off restarting failed container' } } });
      await pause(Math.min(30_000, 1000 * 2 ** (starts - 2)));
    }
    return false;
  }

  private async once() {
    const { api, pod, folders, stopping } = this.context;
    const { spec } = this;
    const launcher = await this.context.pull(spec.image);
    const env = { ...this.context.env(), ...(await environmentOf(api, pod, spec)) };
    const mounts = await mountsOf(api, pod, spec, folders);
    const start = async (command?: string[], args?: string[]) => {
      const folder = mkdtempSync(join(folders.pod, `${spec.name}-`));
      for (const name of ['scratch', 'tmp']) mkdirSync(join(folder, name));
      const container: Container = {
        ...{ name: spec.name, image: spec.image, command, args, env, mounts },
        ...{ podIP: pod.status.podIP, podName: pod.metadata.name, namespace: pod.metadata.namespace },
        scratch: join(folder, 'scratch'),
        hostPath: (path) => hostPathOf(mounts, path),
      };
      const launch = await launcher(container);
      writeFileSync(join(folder, 'output.log'), '');
      return startSandbox(container, { cwd: spec.workingDir, ...launch }, join(folder, 'output.log'));
    };
    if (stopping.aborted) return undefined;

    const expanded = (list?: string[]) => list?.map((text) => expand(text, env));
    const sandbox = (this.sandbox = await start(expanded(spec.command), expanded(spec.args)));
    const startedAt = timestamp();
    this.set({ started: true, restartCount: this.logFiles.length, state: { running: { startedAt } } });
    this.logFiles.push(sandbox.logFile);
    if (stopping.aborted) void sandbox.kill();
    void this.probe(sandbox, async (command) => (await start(command)).exited);

    const exitCode = await sandbox.exited;
    const messageFile = hostPathOf(mounts, spec.terminationMessagePath);
    const written = messageFile && existsSync(messageFile) ? readFileSync(messageFile, 'utf8') : undefined;
    const fallBack = exitCode !== 0 && spec.terminationMessagePolicy === 'FallbackToLogsOnError';
    const message = written || (fallBack ? sandbox.tail(80).slice(-2048) : undefined);
    return { exitCode, reason: exitCode ? 'Error' : 'Completed', message, startedAt, finishedAt: timestamp() };
  }

  /** Start-up and readiness probes, far more often than they ask for. Liveness probes are not run. */
  private async probe(sandbox: Sandbox, exec: (command: string[]) => Promise<number>) {
    const { startupProbe, readinessProbe } = this.spec;
    const check = (probe) => passes(probe, this.spec, this.context.pod.status.podIP, exec).catch(() => false);
    while (startupProbe && sandbox.alive() && !(await check(startupProbe))) await sleep(250);
    for (let failures = 0; sandbox.alive(); await sleep(this.status.ready ? 2000 : 250)) {
      failures = !readinessProbe || (await check(readinessProbe)) ? 0 : failures + 1;
      const ready = failures === 0 || (this.status.ready && failures < readinessProbe.failureThreshold);
      if (sandbox.alive() && ready !== this.status.ready) this.set({ ready });
    }
  }
}
