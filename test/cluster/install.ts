import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lazy, prerequisite, repository, run } from './process.js';

export const tools = join(repository, '.tools');
const timeout = 30 * 60_000;

/** Runs `work` while no other process does under the same name. The lock goes when its holder dies. */
export async function withLock<T>(name: string, work: () => Promise<T>) {
  mkdirSync(tools, { recursive: true });
  const holder = spawn(prerequisite('flock', 'util-linux'), [join(tools, `${name}.lock`), '-c', 'echo; cat'], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  await once(holder.stdout, 'data');
  try {
    return await work();
  } finally {
    holder.stdin.end();
  }
}

/** A folder under .tools that `fill` fills once for each value of `inputs`. An interrupted install starts afresh. */
export async function installed(name: string, inputs: unknown, fill: (folder: string) => Promise<unknown>) {
  const hash = createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 10);
  const folder = join(tools, `${name}-${hash}`);
  const marker = join(folder, '.installed');
  if (existsSync(marker)) return folder;
  return withLock(name, async () => {
    if (existsSync(marker)) return folder;
    const start = Date.now();
    console.error(`Installing ${name} into .tools (once) ...`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    await fill(folder);
    writeFileSync(marker, '');
    console.error(`Installed ${name} in ${Math.round((Date.now() - start) / 1000)} s`);
    return folder;
  });
}

/** Installs pinned conda-forge packages, such as `etcd=3.4.16`, and returns the prefix. */
export function conda(name: string, specs: string[]) {
  return installed(name, specs, async (prefix) => {
    const micromamba = prerequisite('micromamba', 'https://mamba.readthedocs.io');
    // It refuses a folder that it did not make.
    rmSync(prefix, { recursive: true });
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge'];
    await withLock('micromamba', () => run(micromamba, [...args, ...specs], { timeout }));
  });
}

const jdk = lazy(() => conda('jdk', ['openjdk=17.0.18', 'maven=3.9.16']));
export const javaHome = async () => join(await jdk(), 'lib/jvm');
export const java = async () => join(await javaHome(), 'bin/java');
export const javac = async () => join(await javaHome(), 'bin/javac');

/** Flags for a JVM that starts quickly and shares a few cores with many others. */
export const smallJvm = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'];

/**
 * Copies artifacts with their runtime dependencies from Maven Central, and returns the folder: the class path is
 * `${folder}/*`. Takes `group:artifact:version[:type[:classifier]]` coordinates, or the text of a whole pom.
 */
export function maven(name: string, artifacts: string[] | string) {
  const pom = typeof artifacts === 'string' ? artifacts : pomOf(artifacts);
  return installed(name, pom, async (folder) => {
    writeFileSync(join(folder, 'pom.xml'), pom);
    const mvn = join(await jdk(), 'bin/mvn');
    // conda-forge's Java has its own roots, which lack those of a company's proxy.
    const roots = ['/etc/ssl/certs/java/cacerts', '/etc/pki/java/cacerts'].find(existsSync);
    const flags = [...smallJvm, roots ? `-Djavax.net.ssl.trustStore=${roots}` : '', process.env.MAVEN_OPTS ?? ''];
    const env = { ...process.env, JAVA_HOME: await javaHome(), MAVEN_OPTS: flags.join(' ') };
    const args = [
      ...['--batch-mode', '--quiet', `-Dmaven.repo.local=${join(tools, 'm2')}`],
      'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies',
      ...['-DincludeScope=runtime', `-DoutputDirectory=${folder}`],
    ];
    await withLock('mvn', () => run(mvn, args, { cwd: folder, env, timeout }));
  });
}

function pomOf(coordinates: string[]) {
  const tags = ['groupId', 'artifactId', 'version', 'type', 'classifier'];
  const dependencies = coordinates.map((text) => {
    const fields = text.split(':').map((value, i) => `<${tags[i]}>${value}</${tags[i]}>`);
    return `<dependency>${fields.join('')}</dependency>`;
  });
  return `<project><modelVersion>4.0.0</modelVersion>
<groupId>local</groupId><artifactId>tools</artifactId><version>0</version>
<dependencies>${dependencies.join('\n')}</dependencies></project>`;
}

/** Compiles every .java file under a folder, once for each content, and returns the folder of classes. */
export function compileJava(name: string, sourceFolder: string, classPath: string[]) {
  const sources = readdirSync(sourceFolder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.java'))
    .sort()
    .map((file) => join(sourceFolder, file));
  return installed(name, [classPath, sources.map((file) => readFileSync(file, 'utf8'))], async (folder) => {
    const flags = [...smallJvm.map((flag) => `-J${flag}`), '-proc:none', '-encoding', 'UTF-8'];
    await run(await javac(), [...flags, '-cp', classPath.join(':'), '-d', folder, ...sources]);
  });
}
