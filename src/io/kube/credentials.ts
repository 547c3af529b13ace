import { spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import type { Cluster, Target, User } from './kubeconfig.js';

export interface Credentials {
  headers: http.OutgoingHttpHeaders;
  agent: http.Agent;
}

type Tls = Pick<https.AgentOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;
type Plugin = (options: https.RequestOptions) => Promise<void>;

/** Service account tokens and certificates rotate on disk. */
const REREAD_MS = 60_000;
const PLUGIN_MS = 30_000;

/** Keeps the current credentials, and one keep-alive agent for as long as the certificates stay the same. */
export class CredentialSource {
  #current?: { until: number; credentials: Promise<Credentials> };
  #pool?: { identity: string; agent: http.Agent };
  #plugin?: Plugin;

  constructor(private readonly target: Target) {}

  get(): Promise<Credentials> {
    if (!this.#current || performance.now() > this.#current.until) {
      const credentials = this.#load();
      credentials.catch(() => this.expire());
      this.#current = { until: performance.now() + REREAD_MS, credentials };
    }
    return this.#current.credentials;
  }

  /** Forgets them, and whatever a plugin had cached. */
  expire() {
    this.#current = this.#plugin = undefined;
  }

  /** When one connection has gone silent, the idle ones beside it usually have too. */
  dropIdleConnections() {
    for (const socket of Object.values(this.#pool?.agent.freeSockets ?? {}).flat()) socket?.destroy();
  }

  close() {
    this.#pool?.agent.destroy();
  }

  async #load(): Promise<Credentials> {
    const { cluster, user } = this.target;
    const headers: http.OutgoingHttpHeaders = {};
    const token = user.tokenFile ? await readFile(user.tokenFile, 'utf8') : user.token;
    if (token) headers.Authorization = `Bearer ${token.trim()}`;
    if (user.as) headers['Impersonate-User'] = user.as;
    if (user['as-groups']) headers['Impersonate-Group'] = user['as-groups'];

    const identity = {
      headers,
      cert: await pem(user['client-certificate-data'], user['client-certificate']),
      key: await pem(user['client-key-data'], user['client-key']),
    };
    this.#plugin ??= await pluginOf(user);
    await this.#plugin?.(identity);

    const tls: Tls = {
      ca: await pem(cluster['certificate-authority-data'], cluster['certificate-authority']),
      cert: identity.cert,
      key: identity.key,
      servername: cluster['tls-server-name'],
      rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
    };
    if (this.#pool?.identity !== JSON.stringify(tls)) {
      this.dropIdleConnections();
      this.#pool = { identity: JSON.stringify(tls), agent: await agentFor(cluster, tls) };
    }
    // As with kubectl, credentials never travel in the clear.
    if (!cluster.server.startsWith('https:')) delete headers.Authorization;
    return { headers, agent: this.#pool.agent };
  }
}

async function pem(data?: string, file?: string) {
  if (data) return Buffer.from(data, 'base64').toString();
  return file ? readFile(file, 'utf8') : undefined;
}

async function pluginOf({ exec, 'auth-provider': authProvider }: User): Promise<Plugin | undefined> {
  if (exec) {
    const { ExecAuth } = await import('@kubernetes/client-node/dist/exec_auth.js');
    const auth = Object.assign(new ExecAuth(), {
      execFn: (command: string, args: string[], options: object) =>
        spawn(command, args, { ...options, timeout: PLUGIN_MS, stdio: ['ignore', 'pipe', 'pipe'] }),
    } as object);
    const info = { apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
    const env = [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }];
    const user = { name: 'user', exec: { ...exec, args: exec.args ?? [], env } };
    return (options) =>
      auth.applyAuthentication(user, options).catch((error: Error) => {
        // JSON.parse quotes its input, which is the credential.
        const why = error instanceof SyntaxError ? 'it printed no ExecCredential' : error.message.trim().slice(0, 500);
        throw new Error(`the credential plugin ${exec.command} failed: ${why}`);
      });
  }
  if (!authProvider) return undefined;
  if (authProvider.name !== 'oidc') {
    throw new Error(`auth-provider ${authProvider.name} is not supported: use its exec plugin, as kubectl does`);
  }
  const { OpenIDConnectAuth } = await import('@kubernetes/client-node/dist/oidc_auth.js');
  const auth = new OpenIDConnectAuth();
  return (options) => auth.applyAuthentication({ name: 'user', authProvider }, options);
}

async function agentFor(cluster: Cluster, tls: Tls): Promise<http.Agent> {
  const options = { ...tls, keepAlive: true };
  const proxyUrl = cluster['proxy-url'];
  if (!proxyUrl) return cluster.server.startsWith('https:') ? new https.Agent(options) : new http.Agent(options);

  // Only a proxy is worth the whole library. Its agents come from a method that its types keep private.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig() as unknown as { createAgent(cluster: object, options: object): http.Agent };
  const agent = config.createAgent({ server: cluster.server, proxyUrl }, options);
  // The SOCKS agent clears the options that it was given.
  return Object.assign(agent, { options });
}
