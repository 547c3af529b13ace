import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Image } from '../image.js';
import type { Kubernetes } from '../kubernetes.js';
import { freePort, tempFolder, tryListen } from '../process.js';
import type { Launcher } from './container.js';
import { standardImages } from './images.js';
import { logServer } from './logs.js';
import { nodeName, PodRun } from './pod.js';

export interface NamespaceSettings {
  /** Mark pods ready without running them. */
  pretend?: boolean;
  /** Set in every container that starts from now on, beneath its own env. */
  env?: Record<string, string>;
}

export interface RunnerOptions extends NamespaceSettings {
  /** Tried before the standard ones. */
  images?: Image[];
}

export type PodRunner = Awaited<ReturnType<typeof startPodRunner>>;

/** Does the work of the scheduler and the kubelet: runs every Pod of the cluster as processes on this machine. */
export async function startPodRunner(kubernetes: Kubernetes, { images = [], ...defaults }: RunnerOptions = {}) {
  const { api } = kubernetes;
  const folder = tempFolder('pods');
  const claims = join(folder, 'claims');
  const range = await reserveRange();
  const runs = new Map<string, PodRun>();
  const namespaces = new Map<string, NamespaceSettings>();
  const settingsOf = (namespace: string) => ({ ...defaults, ...namespaces.get(namespace) });

  const prepared = new Map<Image, Promise<Launcher>>();
  async function pull(reference: string) {
    try {
      const image = images.find((candidate) => candidate.matches(reference)) ?? (await standardImage(reference));
      if (!prepared.has(image)) prepared.set(image, image.prepare());
      return await prepared.get(image);
    } catch (error) {
      throw Object.assign(error, { reason: 'ErrImagePull' });
    }
  }

  function observe(object) {
    const { uid, namespace, deletionTimestamp, deletionGracePeriodSeconds } = object.metadata;
    if (!runs.has(uid)) {
      const pod = {
        ...object,
        spec: { ...object.spec, nodeName },
        status: { podIP: range.next(), hostIP: '127.0.0.1' },
      };
      const service = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: `${kubernetes.port}` };
      const env = () => ({ ...service, ...settingsOf(namespace).env });
      const folders = { pod: join(folder, uid), claims };
      runs.set(uid, new PodRun({ api: api.in(namespace), pod, folders, env, pull }, settingsOf(namespace).pretend));
    }
    if (deletionTimestamp) runs.get(uid).terminate(deletionGracePeriodSeconds);
  }

  function forget(uid: string) {
    const run = runs.get(uid);
    runs.delete(uid);
    return run?.discard();
  }

  const runsIn = (namespace: string) =>
    [...runs.values()].filter((run) => run.context.pod.metadata.namespace === namespace);
  function containerOf(namespace: string, pod: string, name?: string) {
    const run = runsIn(namespace).findLast(({ context }) => context.pod.metadata.name === pod);
    return name ? run?.containers.find(({ spec }) => spec.name === name) : run?.main[0];
  }

  const port = await freePort();
  const tls = { cert: readFileSync(kubernetes.caFile), key: readFileSync(kubernetes.caFile.replace(/crt$/, 'key')) };
  const logs = logServer(tls, containerOf).listen(port, '127.0.0.1');
  await once(logs, 'listening');
  const addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
  const status = { addresses, daemonEndpoints: { kubeletEndpoint: { Port: port } } };
  await api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: nodeName }, status });

  const stopping = new AbortController();
  void api.follow('Pod', stopping.signal, {
    list(pods) {
      const present = new Set(pods.map(({ metadata }) => metadata.uid));
      for (const uid of runs.keys()) if (!present.has(uid)) void forget(uid);
      pods.forEach(observe);
    },
    event: (type, pod) => (type === 'DELETED' ? void forget(pod.metadata.uid) : observe(pod)),
  });

  async function claimFolder(namespace: string, claim: string) {
    return join(claims, (await api.in(namespace).get('PersistentVolumeClaim', claim)).metadata.uid);
  }

  return {
    /** Adds to a namespace's settings. */
    configure(namespace: string, settings: NamespaceSettings) {
      const before = settingsOf(namespace);
      namespaces.set(namespace, { ...before, ...settings, env: { ...before.env, ...settings.env } });
    },
    /** Signals a container's process, by default the Pod's first. After SIGKILL it is restarted in place. */
    signal(namespace: string, pod: string, name: NodeJS.Signals, container?: string) {
      const sandbox = containerOf(namespace, pod, container)?.sandbox;
      if (!sandbox?.alive()) throw new Error(`${namespace}/${pod} has no running process`);
      sandbox.signal(name);
    },
    /** The pod's process ends and nothing is reported of it any more, so that it never leaves Terminating. */
    loseNode: (namespace: string, pod: string) =>
      runsIn(namespace)
        .findLast(({ context }) => context.pod.metadata.name === pod)
        .discard(),
    pidOf: (namespace: string, pod: string, container?: string) => containerOf(namespace, pod, container)?.sandbox?.pid,
    /** Kills a namespace's pods at once, and runs no more in it. */
    async evacuate(namespace: string) {
      namespaces.set(namespace, { pretend: true });
      for (const run of runsIn(namespace)) run.terminate(0);
      await Promise.all(runsIn(namespace).flatMap((run) => run.containers.map(({ sandbox }) => sandbox?.exited)));
    },
    /** Where a claim's files are on the host. */
    claimFolder,
    async emptyClaim(namespace: string, claim: string) {
      const path = await claimFolder(namespace, claim);
      for (const entry of readdirSync(path)) rmSync(join(path, entry), { recursive: true });
    },
    async stop() {
      stopping.abort();
      await Promise.all([...runs.keys()].map(forget));
      logs.close();
      range.release();
    },
  };
}

async function standardImage(reference: string) {
  for await (const image of standardImages()) if (image.matches(reference)) return image;
  throw new Error(`The pod runner has no image ${reference}`);
}

/** A 127.x.0.0/16 of our own, so that pods share port numbers with each other and with other clusters' pods. */
async function reserveRange() {
  for (;;) {
    const prefix = `127.${randomInt(10, 250)}`;
    const holder = await tryListen(9999, `${prefix}.0.1`);
    if (!holder) continue;
    let count = 0;
    const next = () => `${prefix}.${1 + (Math.floor(count / 250) % 250)}.${1 + (count++ % 250)}`;
    return { next, release: () => holder.close() };
  }
}
