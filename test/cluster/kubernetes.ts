import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { connect, type Api } from './api.js';
import { conda } from './install.js';
import { freePort, lazy, repository, run, startProcess, tempFolder, type Process, type RunOptions } from './process.js';
import { waitFor } from './wait.js';

/** The folder that holds etcd, the Kubernetes servers, kubectl, helm and bwrap. */
export const kubernetesBin = lazy(async () => {
  const kubernetes = ['kubernetes-server=1.34.3', 'kubernetes-client=1.34.3', 'kubernetes-helm=4.2.0'];
  return join(await conda('kubernetes', ['etcd=3.4.16', ...kubernetes, 'bubblewrap=0.11.1']), 'bin');
});

/** The objects in a YAML text. */
export const documents = (text: string) =>
  parseAllDocuments(text)
    .map((document) => document.toJS())
    .filter(Boolean);

// The rest would evict our pods, whose Node sends no heartbeats.
const controllers = [
  ...['deployment', 'replicaset', 'statefulset', 'job', 'cronjob', 'disruption', 'garbagecollector'],
  ...['serviceaccount', 'namespace', 'root-ca-cert-publisher', 'pvc-protection'],
];

const auditPolicy = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [{ level: 'Metadata', userGroups: ['system:serviceaccounts'] }],
};

const flags = (values: object) => Object.entries(values).map(([key, value]) => `--${key}=${value}`);

export interface KubernetesOptions {
  /** The controller manager's requests per second, for each controller. */
  qps?: number;
  /** Whether to install crds/. */
  crds?: boolean;
}

export type Kubernetes = Awaited<ReturnType<typeof startKubernetes>>;

/** Starts etcd, kube-apiserver and kube-controller-manager on loopback. Pods need a `startPodRunner` as well. */
export async function startKubernetes({ qps = 100, crds = true }: KubernetesOptions = {}) {
  const bin = await kubernetesBin();
  const folder = tempFolder('kubernetes');
  const file = (name: string, content: string | Buffer) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const launch = (program: string, values: object) =>
    startProcess(join(bin, program), flags(values), {
      logFile: join(folder, `${program}.log`),
      // Memory is more plentiful than cores.
      env: { GOGC: '300' },
    });

  const [clients, peers] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const etcd = launch('etcd', {
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': clients,
    'advertise-client-urls': clients,
    'listen-peer-urls': peers,
    'initial-advertise-peer-urls': peers,
    'initial-cluster': `default=${peers}`,
    'unsafe-no-fsync': true,
  });

  const port = await freePort();
  const server = `https://127.0.0.1:${port}`;
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = file('accounts.key', privateKey.export({ type: 'pkcs1', format: 'pem' }));
  const caFile = join(folder, 'apiserver.crt');
  const auditLog = join(folder, 'audit.log');
  const serverFlags = {
    'etcd-servers': clients,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'cert-dir': folder,
    'enable-priority-and-fairness': false,
    'endpoint-reconciler-type': 'none',
    'token-auth-file': file('tokens.csv', `${token},admin,admin,system:masters\n`),
    'authorization-mode': 'RBAC',
    'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
    'service-account-key-file': key,
    'service-account-signing-key-file': key,
    'service-account-issuer': server,
    'service-cluster-ip-range': '10.96.0.0/16',
    'kubelet-preferred-address-types': 'InternalIP',
    'shutdown-watch-termination-grace-period': '2s',
    'audit-policy-file': file('audit.json', JSON.stringify(auditPolicy)),
    'audit-log-path': auditLog,
    'audit-log-maxsize': 10_000,
  };

  let apiServer: Process;
  const startApiServer = (): Promise<Api> => {
    apiServer = launch('kube-apiserver', serverFlags);
    return apiServer.waitFor('the API server', async () => {
      const client = connect(server, readFileSync(caFile), token);
      await client.call('GET', '/readyz');
      return client;
    });
  };
  const api = await startApiServer();
  // The garbage collector would take 30 s to notice a kind that came after it.
  if (crds) await installCrds(api);

  /** Writes a kubeconfig, and returns its path. `url` may be a proxy in front of the API server. */
  function kubeconfigFor(bearer: string, namespace = 'default', url = server) {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'local', cluster: { server: url, 'certificate-authority': caFile } }],
      users: [{ name: 'local', user: { token: bearer } }],
      contexts: [{ name: 'local', context: { cluster: 'local', user: 'local', namespace } }],
      'current-context': 'local',
    };
    const path = join(tempFolder('user'), 'kubeconfig');
    writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
    return path;
  }
  const kubeconfig = kubeconfigFor(token);

  const manager = launch('kube-controller-manager', {
    kubeconfig,
    'secure-port': 0,
    'leader-elect': false,
    'root-ca-file': caFile,
    controllers: controllers.join(','),
    'kube-api-qps': qps,
    'kube-api-burst': qps * 2,
  });
  await manager.waitFor('the controller manager', () => api.in('default').get('ServiceAccount', 'default'));

  /** The environment in which kubectl, helm and our command reach this cluster as its administrator. */
  const env = {
    ...process.env,
    PATH: `${bin}:${process.env.PATH}`,
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: join(folder, 'cache'),
  };

  /** Every request that a service account has made, from the API server's audit log. */
  function requests(user: string) {
    const lines = readFileSync(auditLog, 'utf8').split('\n').slice(0, -1);
    return lines
      .filter((line) => line.includes(`"username":"${user}"`))
      .map((line) => JSON.parse(line))
      .map(({ verb, objectRef = {}, responseStatus, requestURI }) => ({
        verb,
        resource: [objectRef.resource, objectRef.subresource].filter(Boolean).join('/'),
        namespace: objectRef.namespace,
        name: objectRef.name,
        code: responseStatus?.code,
        uri: requestURI,
      }));
  }

  return {
    api,
    server,
    port,
    caFile,
    kubeconfig,
    kubeconfigFor,
    adminKubeconfig: (namespace: string) => kubeconfigFor(token, namespace),
    env,
    kubectl: (args: string[], options?: RunOptions) => run(join(bin, 'kubectl'), args, { env, ...options }),
    helm: (args: string[], options?: RunOptions) => run(join(bin, 'helm'), args, { env, ...options }),
    requests,
    /** The writes among `requests`, refused ones included. */
    writes: (user: string) => requests(user).filter(({ verb }) => !['get', 'list', 'watch'].includes(verb)),

    /** Creates a namespace in which pods can be created at once, and returns a client for it. */
    async createNamespace(name: string, labels = {}) {
      await api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
      await waitFor(`the default account of ${name}`, () => api.in(name).get('ServiceAccount', 'default'));
      return api.in(name);
    },
    async tokenOf(namespace: string, account: string): Promise<string> {
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
      return (await api.call('POST', path, { spec: { expirationSeconds: 7 * 86_400 } })).status.token;
    },

    startApiServer,
    stopApiServer: () => apiServer.kill(),
    async restartApiServer() {
      await apiServer.kill();
      await startApiServer();
    },
    stop: () => Promise.all([manager, apiServer, etcd].map((program) => program.kill())),
  };
}

async function installCrds(api: Api) {
  const folder = join(repository, 'crds');
  for (const name of readdirSync(folder)) {
    for (const crd of documents(readFileSync(join(folder, name), 'utf8'))) await installCrd(api, crd);
  }
}

/** Applies a CustomResourceDefinition and waits until its kind is served. */
export async function installCrd(api: Api, crd) {
  await api.apply(crd);
  await waitFor(`the API server to serve ${crd.metadata.name}`, () => api.list(crd.spec.names.kind));
}
