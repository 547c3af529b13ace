import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { authorityOf } from '../http.js';

// client-node's own loader imports every generated API, which takes 70 MiB: half of what the operator may use.

export interface Cluster {
  server: string;
  'certificate-authority'?: string;
  'certificate-authority-data'?: string;
  'insecure-skip-tls-verify'?: boolean;
  'tls-server-name'?: string;
  'proxy-url'?: string;
}

export interface User {
  token?: string;
  tokenFile?: string;
  'client-certificate'?: string;
  'client-certificate-data'?: string;
  'client-key'?: string;
  'client-key-data'?: string;
  as?: string;
  'as-groups'?: string[];
  exec?: { apiVersion?: string; command: string; args?: string[]; env?: { name: string; value: string }[] | null };
  'auth-provider'?: { name: string; config: Record<string, string> };
}

interface Context {
  cluster: string;
  user?: string;
  namespace?: string;
}

interface Kubeconfig {
  'current-context'?: string;
  clusters?: { name: string; cluster: Cluster }[];
  users?: { name: string; user?: User }[];
  contexts?: { name: string; context: Context }[];
}

export interface Target {
  cluster: Cluster;
  user: User;
  namespace: string;
}

export interface TargetOptions {
  kubeconfig?: string;
  context?: string;
}

export class KubeconfigError extends Error {
  override name = 'KubeconfigError';
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Finds the cluster as kubectl does: the flag, KUBECONFIG, the home directory, then the pod's service account. */
export async function findTarget({ kubeconfig, context }: TargetOptions, env = process.env): Promise<Target> {
  const candidates = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(env.HOME ?? homedir(), '.kube/config')];
  const files = kubeconfig ? [kubeconfig] : candidates.filter((file) => existsSync(file));
  if (files.length > 0) return choose(await Promise.all(files.map(read)), files.join(', '), context);

  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  if (!host || context || !existsSync(`${SERVICE_ACCOUNT}/token`)) {
    throw new KubeconfigError(
      `No Kubernetes configuration was found at ${candidates.join(', ')}: pass --kubeconfig or set KUBECONFIG`,
    );
  }
  return {
    cluster: {
      server: `https://${authorityOf(host, port)}`,
      'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt`,
    },
    user: { tokenFile: `${SERVICE_ACCOUNT}/token` },
    namespace: readFileSync(`${SERVICE_ACCOUNT}/namespace`, 'utf8').trim(),
  };
}

async function read(file: string): Promise<Kubeconfig> {
  const { parseDocument } = await import('yaml');
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new KubeconfigError(`Cannot read the kubeconfig ${file}: ${(error as NodeJS.ErrnoException).code}`);
  }
  // PowerShell's `>` writes UTF-16, and kubectl reads it.
  const document = parseDocument(new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes));
  // The parser's own message quotes the line, which may hold a token.
  const [problem] = document.errors;
  if (problem) throw new KubeconfigError(`${file}:${problem.linePos?.[0].line}: the kubeconfig is not valid YAML`);

  const config = (document.toJS() ?? {}) as Kubeconfig;
  for (const list of ['clusters', 'users', 'contexts'] as const) {
    if (!Array.isArray(config[list] ?? [])) throw new KubeconfigError(`${file}: ${list} must be a list`);
  }
  const absolute = (path?: string) => path && resolve(dirname(file), path);
  for (const { cluster } of config.clusters ?? []) {
    if (cluster) cluster['certificate-authority'] = absolute(cluster['certificate-authority']);
  }
  for (const { user } of config.users ?? []) {
    if (!user) continue;
    for (const key of ['tokenFile', 'client-certificate', 'client-key'] as const) user[key] = absolute(user[key]);
    if (user.exec?.command.includes('/')) user.exec.command = resolve(dirname(file), user.exec.command);
  }
  return config;
}

/** Among several files, the first to give a name wins. */
function choose(configs: Kubeconfig[], source: string, wanted?: string): Target {
  const named = <T extends { name: string }>(what: string, name: string, entries: T[]) => {
    const entry = entries.find((candidate) => candidate.name === name);
    if (!entry) throw new KubeconfigError(`${source} has no ${what} named "${name}"`);
    return entry;
  };
  const contexts = configs.flatMap((config) => config.contexts ?? []);
  const clusters = configs.flatMap((config) => config.clusters ?? []);
  const users = configs.flatMap((config) => config.users ?? []);

  const name = wanted ?? configs.map((config) => config['current-context']).find(Boolean);
  if (!name) throw new KubeconfigError(`${source} has no current-context: pass --context`);
  const { context } = named('context', name, contexts);
  const { cluster } = named('cluster', context?.cluster, clusters);
  if (!/^https?:\/\//.test(cluster?.server) || !URL.canParse(cluster.server)) {
    throw new KubeconfigError(`${source}: cluster "${context.cluster}" needs a server such as https://host:6443`);
  }
  const user = context.user ? named('user', context.user, users).user : undefined;
  return { cluster, user: user ?? {}, namespace: context.namespace || 'default' };
}
