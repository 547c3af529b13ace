import { spawn, type ChildProcess } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { chmodSync, closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { constants, tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { Hopeless, waitFor } from './wait.js';

export const repository = resolve(import.meta.dirname, '../..');

const running = new Set<number>();
let root: string | undefined;

process.on('exit', () => {
  for (const pid of running) signal(-pid, 'SIGKILL');
  if (root && !process.env.KEEP_LOGS) rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  else if (root) console.error(`Logs and data kept in ${root}`);
});
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(name, () => process.exit(128 + constants.signals[name]));
}

/** A new folder that is removed when this process ends, unless KEEP_LOGS is set. */
export function tempFolder(name: string) {
  if (!root) {
    root = mkdtempSync(join(tmpdir(), 'syncpipeline-'));
    // Servers that refuse to run as root must be able to reach their own folder.
    chmodSync(root, 0o711);
  }
  return mkdtempSync(join(root, `${name}-`));
}

/** Signals a process, or a group by its negated id, that may have ended already. */
export function signal(pid: number, name: NodeJS.Signals) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** The path of a program that the machine itself must have. */
export function prerequisite(program: string, source: string) {
  const paths = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, program));
  const path = paths.find(existsSync);
  if (path) return path;
  console.error(`The local cluster needs ${program} on the PATH: install it from ${source}.`);
  process.exit(1);
}

/** Ends a child's whole process group with it, or with us. Gives its exit code as a shell would: 128 plus a signal. */
function supervise(child: ChildProcess) {
  const { pid } = child;
  if (pid === undefined) throw new Error(`Could not start ${child.spawnargs.join(' ')}`);
  running.add(pid);
  return new Promise<number>((done) =>
    child.on('exit', (code, fatal) => {
      signal(-pid, 'SIGKILL');
      running.delete(pid);
      done(code ?? 128 + constants.signals[fatal]);
    }),
  );
}

export interface StartOptions {
  /** Where standard output and error are appended. Default: a new temporary file. */
  logFile?: string;
  /** The whole environment. Default: this process's. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** User and group id to run as; only root may give one. */
  uid?: number;
  /** An open file that the child gets as descriptor 3. */
  fd3?: number;
}

export type Process = ReturnType<typeof startProcess>;

/** Starts a program in its own process group. It dies with this process, even when that is killed. */
export function startProcess(command: string, args: string[], options: StartOptions = {}) {
  const { logFile = join(tempFolder('log'), 'output.log'), env, cwd, uid, fd3 } = options;
  const user = uid === undefined ? [] : [`--reuid=${uid}`, `--regid=${uid}`, '--clear-groups'];
  const output = openSync(logFile, 'a');
  const child = spawn(prerequisite('setpriv', 'util-linux'), [...user, '--pdeathsig=KILL', '--', command, ...args], {
    env,
    cwd,
    detached: true,
    stdio: ['ignore', output, output, fd3 ?? 'ignore'],
  });
  closeSync(output);
  const { pid } = child;
  const exited = supervise(child);
  const alive = () => running.has(pid);
  const log = () => readFileSync(logFile, 'utf8');
  const tail = (lines = 30) => log().trimEnd().split('\n').slice(-lines).join('\n');
  const send = (name: NodeJS.Signals) => void (alive() && signal(pid, name));

  return {
    pid,
    logFile,
    exited,
    alive,
    log,
    tail,
    signal: send,
    /** SIGTERM, and SIGKILL after the grace period. */
    async stop(graceMs = 10_000) {
      send('SIGTERM');
      const timer = setTimeout(send, graceMs, 'SIGKILL');
      return exited.finally(() => clearTimeout(timer));
    },
    async kill() {
      send('SIGKILL');
      return exited;
    },
    /** `waitFor` that gives up, with the end of the log, when the program exits first. */
    waitFor<T>(description: string, condition: () => T | Promise<T>, timeoutMs = 180_000) {
      return waitFor(
        description,
        async () => {
          if (!alive()) throw new Hopeless(`${command} exited with ${await exited}:\n${tail()}`);
          return condition();
        },
        timeoutMs,
      );
    },
  };
}

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string;
  timeout?: number;
}

/** Runs a program to its end, whatever its exit code. */
export async function attempt(
  command: string,
  args: string[],
  { input, timeout = 300_000, ...options }: RunOptions = {},
) {
  const child = spawn(prerequisite('setpriv', 'util-linux'), ['--pdeathsig=KILL', '--', command, ...args], {
    ...options,
    detached: true,
  });
  const exited = supervise(child);
  const timer = setTimeout(() => child.kill('SIGKILL'), timeout);
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(input);
  const [code, stdout, stderr] = await Promise.all([exited, text(child.stdout), text(child.stderr)]);
  clearTimeout(timer);
  if (child.killed) throw new Error(`${command} ${args.join(' ').slice(0, 300)} took over ${timeout / 1000} s`);
  return { code, stdout, stderr };
}

/** Runs a program that must succeed, and returns its standard output. */
export async function run(command: string, args: string[], options: RunOptions = {}) {
  const { code, stdout, stderr } = await attempt(command, args, options);
  if (code === 0) return stdout;
  throw new Error(`${command} ${args.join(' ').slice(0, 300)} exited with ${code}:\n${(stdout + stderr).slice(-4000)}`);
}

/** Holds a port, or gives undefined when it is taken. */
export function tryListen(port: number, host: string) {
  return new Promise<Server | undefined>((done) => {
    const server = createServer().unref();
    server.once('error', () => done(undefined)).listen(port, host, () => done(server));
  });
}

const given = new Set<number>();

/** A loopback port below the ephemeral range, so that no outgoing connection takes it while its server restarts. */
export async function freePort() {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    const server = given.has(port) ? undefined : await tryListen(port, '127.0.0.1');
    if (!server) continue;
    given.add(port);
    await new Promise((done) => server.close(done));
    return port;
  }
}

/** Wraps an asynchronous start so that it happens on the first call only. */
export function lazy<T>(start: () => Promise<T>) {
  let result: Promise<T> | undefined;
  return () => (result ??= start());
}
