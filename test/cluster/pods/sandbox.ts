import { closeSync, existsSync, openSync, readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Container, Launch, Mount } from '../image.js';
import { kubernetesBin } from '../kubernetes.js';
import { repository, signal, startProcess } from '../process.js';

const within = (folder: string, path: string) => !relative(folder, path).startsWith('..');
const realPath = (path: string) =>
  existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
const nearestExisting = (path: string) => (existsSync(path) ? path : nearestExisting(dirname(path)));

export function hostPathOf(mounts: Mount[], path: string) {
  const [mount] = mounts
    .filter(({ mountPath }) => within(mountPath, path))
    .sort((a, b) => b.mountPath.length - a.mountPath.length);
  return mount && join(mount.hostPath, relative(mount.mountPath, path));
}

/** Rebuilds a host folder in memory, entry by entry, so that mount points can be made in it. */
function rebuild(folder: string) {
  const entries = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (path === '/dev' || path === '/proc') return ['--dev-bind', path, path];
    return entry.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind-try', path, path];
  });
  return folder === '/' ? entries : ['--tmpfs', folder, ...entries];
}

function mountArguments(given: Mount[]) {
  const mounts = given
    .map((mount) => ({ ...mount, mountPath: realPath(mount.mountPath) }))
    .sort((a, b) => a.mountPath.length - b.mountPath.length);
  const outermost = mounts.filter(
    (mount, i) => !mounts.slice(0, i).some((outer) => within(outer.mountPath, mount.mountPath)),
  );
  const parents = outermost
    .filter(({ mountPath }) => !existsSync(mountPath))
    .map(({ mountPath }) => nearestExisting(mountPath));
  const last = new Map(mounts.map((mount) => [mount.mountPath, mount]));
  return [
    ...[...new Set(['/', ...parents])].sort().flatMap(rebuild),
    // Writable at first, since one mount may need a mount point inside another.
    ...mounts.flatMap(({ hostPath, mountPath }) => ['--bind', hostPath, mountPath]),
    ...[...last.values()].filter(({ readOnly }) => readOnly).flatMap(({ mountPath }) => ['--remount-ro', mountPath]),
  ];
}

export type Sandbox = Awaited<ReturnType<typeof startSandbox>>;

/** Runs a container's process as process 1 of its own namespace, with its volumes at their real paths. */
export async function startSandbox(container: Container, launch: Launch, logFile: string) {
  const { scratch } = container;
  const mounts = [
    { hostPath: join(scratch, '../tmp'), mountPath: '/tmp' },
    { hostPath: repository, mountPath: repository, readOnly: true },
    { hostPath: scratch, mountPath: scratch },
    ...(launch.mounts ?? []),
    ...container.mounts,
  ];
  const isolation = ['--die-with-parent', '--unshare-pid', '--as-pid-1', '--info-fd', '3'];
  const args = [...isolation, ...mountArguments(mounts), '--chdir', launch.cwd ?? '/', launch.command, ...launch.args];
  const env = { PATH: process.env.PATH, HOME: scratch, HOSTNAME: container.podName, ...container.env, ...launch.env };
  const bwrap = join(await kubernetesBin(), 'bwrap');
  const infoFile = join(scratch, '../info.json');
  const fd3 = openSync(infoFile, 'w');
  const outer = startProcess(bwrap, args, { logFile, env, fd3 });
  closeSync(fd3);

  let pid: number | undefined;
  while (outer.alive() && !pid) {
    await sleep(10);
    pid = Number(/"child-pid": (\d+),/.exec(readFileSync(infoFile, 'utf8'))?.[1]);
  }
  const send = (name: NodeJS.Signals) => void (outer.alive() && signal(pid, name));

  return {
    ...outer,
    pid,
    signal: send,
    /** Process 1 ignores a signal that it has no handler for. Waiting for one keeps a stop during start-up from being lost. */
    async terminate() {
      while (outer.alive() && !catchesSigterm(pid)) await sleep(100);
      send('SIGTERM');
    },
  };
}

function catchesSigterm(pid: number) {
  try {
    const caught = /SigCgt:\s*(\w+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
    return (BigInt(`0x${caught}`) & (1n << 14n)) !== 0n;
  } catch {
    return false;
  }
}
