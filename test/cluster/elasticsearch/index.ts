import { chmodSync, cpSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileJava, installed, javaHome, maven, smallJvm } from '../install.js';
import { freePort, lazy, prerequisite, run, startProcess, tempFolder } from '../process.js';
import { loginsOf } from './logins.js';

const version = '8.19.20';

const descriptor = `name=policies
description=Stores lifecycle policies for tests
version=${version}
elasticsearch.version=${version}
java.version=17
classname=policies.PolicyPlugin
extended.plugins=x-pack-core
`;

/** Elastic's own distribution for integration tests, the only one on Maven Central, with our policy plugin. */
async function install() {
  const jar = join(await javaHome(), 'bin/jar');
  const download = await maven('elasticsearch-zip', [
    `org.elasticsearch.distribution.integ-test-zip:elasticsearch:${version}:zip`,
  ]);
  const unpacked = await installed('elasticsearch-unpacked', download, async (cwd) => {
    await run(jar, ['xf', join(download, `elasticsearch-${version}.zip`)], { cwd });
    renameSync(join(cwd, `elasticsearch-${version}`), join(cwd, 'home'));
    for (const file of readdirSync(join(cwd, 'home/bin'))) chmodSync(join(cwd, 'home/bin', file), 0o755);
  });
  const plain = join(unpacked, 'home');
  const classPath = [`${plain}/lib/*`, `${plain}/modules/x-pack-core/*`];
  const classes = await compileJava('elasticsearch-plugin', join(import.meta.dirname, 'plugin'), classPath);
  return installed('elasticsearch', [classes, descriptor], async (home) => {
    await run('cp', ['-al', `${plain}/.`, home]);
    const plugin = join(home, 'plugins/policies');
    mkdirSync(plugin, { recursive: true });
    writeFileSync(join(plugin, 'plugin-descriptor.properties'), descriptor);
    mkdirSync(join(home, 'META-INF/services'), { recursive: true });
    writeFileSync(
      join(home, 'META-INF/services/org.elasticsearch.features.FeatureSpecification'),
      'policies.FailureStore\n',
    );
    await run(jar, ['cf', join(plugin, 'policies.jar'), '-C', classes, 'policies', '-C', home, 'META-INF']);
  });
}

function configure(home: string, folder: string, settings: Record<string, unknown>) {
  const config = join(folder, 'config');
  cpSync(join(home, 'config'), config, { recursive: true });
  writeFileSync(join(config, 'elasticsearch.yml'), JSON.stringify(settings));
  const flags = ['-Xms384m', '-Xmx384m', '-Djava.io.tmpdir=${ES_TMPDIR}', ...smallJvm];
  const quickStart = ['-XX:-AlwaysPreTouch', '-XX:+UnlockDiagnosticVMOptions', '-XX:-BytecodeVerificationRemote'];
  writeFileSync(join(config, 'jvm.options'), [...flags, ...quickStart].join('\n'));
  return config;
}

async function start(secured: boolean) {
  const home = await install();
  const folder = tempFolder('elasticsearch');
  const port = await freePort();
  const config = configure(home, folder, {
    'network.host': '127.0.0.1',
    'http.port': port,
    'transport.port': await freePort(),
    'discovery.type': 'single-node',
    'path.data': join(folder, 'data'),
    'path.logs': join(folder, 'logs'),
    'cluster.routing.allocation.disk.threshold_enabled': false,
    'xpack.security.enabled': secured,
    'xpack.security.autoconfiguration.enabled': false,
    'resource.reload.interval.high': '500ms',
  });
  const url = `http://127.0.0.1:${port}`;
  const { login, adminHeaders } = loginsOf(config, url);
  const env = {
    PATH: process.env.PATH,
    ES_JAVA_HOME: await javaHome(),
    ES_PATH_CONF: config,
    ES_TMPDIR: tempFolder('elasticsearch-tmp'),
    CLI_JAVA_OPTS: '-XX:TieredStopAtLevel=1',
  };
  // It runs as uid 1000, as in its image, in a user namespace so that it can read a checkout that is private to us.
  const asUser = ['--user', '--map-user=1000', '--map-group=1000', join(home, 'bin/elasticsearch')];
  const server = startProcess(prerequisite('unshare', 'util-linux'), asUser, {
    env,
    logFile: join(folder, 'output.log'),
  });

  /** The parsed answer. An error status throws, with `status` set. */
  async function request(method: string, path: string, body?: unknown) {
    const response = await fetch(url + path, {
      method,
      headers: { 'content-type': 'application/json', ...adminHeaders },
      body: body === undefined || typeof body === 'string' ? (body as string) : JSON.stringify(body),
      signal: AbortSignal.timeout(60_000),
    });
    const text = await response.text();
    if (response.ok) return JSON.parse(text);
    throw Object.assign(new Error(`${method} ${path}: ${response.status} ${text}`), { status: response.status });
  }

  /** Every hit (`_index`, `_id`, `_version`, `_source`) after a refresh; none while the index is missing. */
  async function documents(index: string) {
    await request('POST', `/${index}/_refresh?ignore_unavailable=true`);
    let page = await request('GET', `/${index}/_search?ignore_unavailable=true&size=5000&version=true&scroll=1m`);
    const hits = [...page.hits.hits];
    while (hits.length < page.hits.total.value) {
      page = await request('POST', '/_search/scroll', { scroll: '1m', scroll_id: page._scroll_id });
      hits.push(...page.hits.hits);
    }
    if (hits.length > 0) await request('DELETE', '/_search/scroll', { scroll_id: page._scroll_id });
    return hits;
  }

  const healthy = () => request('GET', '/_cluster/health?wait_for_status=yellow');
  await server.waitFor('Elasticsearch to start', healthy, 600_000);
  return { url, port, request, documents, login, process: server };
}

export type Elasticsearch = Awaited<ReturnType<typeof start>>;

/** The real Elasticsearch that tests share, started on first use, with no login and no TLS. */
export const elasticsearch = lazy(() => start(false));
/** Another, which only those whom `login` has made may use. */
export const securedElasticsearch = lazy(() => start(true));
