import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from './install.js';
import { documents, type Kubernetes } from './kubernetes.js';
import { freePort, lazy, repository, run, startProcess } from './process.js';

export const chart = join(repository, 'charts/syncpipeline');

/** The built command's main.js: a copy for this state of src/, which a later build cannot change under a test. */
export const builtCommand = lazy(async () => {
  const files = readdirSync(join(repository, 'src'), { recursive: true, withFileTypes: true });
  const sources = files.filter((file) => file.isFile() && !file.name.includes('.generated.'));
  const contents = sources.map((file) => readFileSync(join(file.parentPath, file.name), 'utf8'));
  const folder = await installed('operator', contents, async (target) => {
    await run('npm', ['run', 'build'], { cwd: repository });
    for (const path of ['dist', 'package.json'])
      cpSync(join(repository, path), join(target, path), { recursive: true });
  });
  return join(folder, 'dist/cli/main.js');
});

/** The main.js of an earlier commit, built with today's node_modules. */
export async function commandAt(commit: string) {
  const folder = await installed('release', commit, async (cwd) => {
    await run('git', ['archive', '-o', join(cwd, 'source.tar'), commit, 'src', 'package.json', 'tsconfig.json'], {
      cwd: repository,
    });
    await run('tar', ['xf', 'source.tar'], { cwd });
    await run('npm', ['run', 'build'], { cwd });
  });
  return join(folder, 'dist/cli/main.js');
}

/** Creates the chart's service account and roles in a namespace, for that namespace alone unless `clusterWide`. */
export async function operatorAccount(kubernetes: Kubernetes, namespace: string, clusterWide = false) {
  const values = [
    'image.repository=syncpipeline',
    'crd.install=false',
    `watchNamespace=${clusterWide ? '' : namespace}`,
  ];
  const args = ['template', 'syncpipeline', chart, '--namespace', namespace, '--set', values.join(',')];
  const manifests = await kubernetes.helm([...args, '--show-only', 'templates/rbac.yaml']);
  for (const object of documents(manifests)) await kubernetes.api.in(namespace).apply(object);
  const token = await kubernetes.tokenOf(namespace, 'syncpipeline');
  return {
    user: `system:serviceaccount:${namespace}:syncpipeline`,
    token,
    kubeconfig: kubernetes.kubeconfigFor(token, namespace),
  };
}

export interface OperatorOptions {
  kubeconfig: string;
  /** Default: all of them. */
  namespace?: string;
  /** Divides every window and wait. */
  timeScale?: number;
  args?: string[];
  env?: Record<string, string>;
  /** For Node itself, such as `--import` of a hook. */
  nodeArgs?: string[];
  logFile?: string;
  /** Another build's main.js. */
  command?: string;
}

export type Operator = Awaited<ReturnType<typeof startOperator>>;

/** Runs `syncpipeline run` as a process, and returns once it answers /healthz. */
export async function startOperator({ kubeconfig, namespace, timeScale = 10, logFile, ...more }: OperatorOptions) {
  const address = `127.0.0.1:${await freePort()}`;
  const args = [
    ...(more.nodeArgs ?? []),
    more.command ?? (await builtCommand()),
    'run',
    '--time-scale',
    `${timeScale}`,
    '--listen',
    address,
  ];
  if (namespace) args.push('--namespace', namespace);
  const env = { ...process.env, KUBECONFIG: kubeconfig, ...more.env };
  const child = startProcess(process.execPath, [...args, ...(more.args ?? [])], { env, logFile });
  const url = `http://${address}`;
  await child.waitFor(
    'the operator to start',
    async () => (await fetch(`${url}/healthz`, { signal: AbortSignal.timeout(5000) })).ok,
  );
  return { ...child, url };
}

/** A process's resident memory, now and at its peak. */
export function memoryOf(pid: number) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const mebibytes = (field: string) => Math.round(Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)[1]) / 1024);
  return { rssMiB: mebibytes('VmRSS'), peakMiB: mebibytes('VmHWM') };
}
