import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Container, Image, Launch } from '../image.js';
import { compileJava, installed, java, javaHome, maven, smallJvm } from '../install.js';
import { lazy, repository, run } from '../process.js';

const home = '/usr/share/logstash';
const resources = join(import.meta.dirname, 'resources');
export const plugins = join(repository, 'src/core/logstash/plugins');

/** Where real Logstash is installed, if it is. */
const installation = process.env.LOGSTASH_HOME;
export const logstashKind = installation ? 'real' : 'stand-in';

/** The versions that Logstash 8.19 ships, where they matter: the Kafka client and JRuby. */
const libraries = [
  'org.apache.kafka:kafka-clients:3.9.2',
  'org.jruby:jruby-complete:9.4.13.0',
  'com.fasterxml.jackson.core:jackson-core:2.16.2',
  'joda-time:joda-time:2.12.7',
  'org.slf4j:slf4j-simple:1.7.36',
  'org.yaml:snakeyaml:2.2',
];

const unverified = ['-XX:+UnlockDiagnosticVMOptions', '-XX:-BytecodeVerificationRemote'];

// Dozens of these start at once on a few cores.
const flags = [
  ...smallJvm,
  ...['-Xms32m', '-Xmx512m', '-Xss512k', '-Dfile.encoding=UTF-8', '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn'],
  ...['-Djruby.cli.rubygems.enable=false', '-Djruby.native.enabled=false', '-Djruby.jit.threshold=500'],
  ...unverified,
];

const compiled = lazy(async () => {
  const folder = await maven('logstash-libraries', libraries);
  const jars = readdirSync(folder)
    .filter((file) => file.endsWith('.jar'))
    // JRuby is large and carries its own copies of other libraries, so it comes last.
    .sort((a, b) => Number(a.startsWith('jruby')) - Number(b.startsWith('jruby')))
    .map((file) => join(folder, file));
  return { jars, classes: await compileJava('logstash-classes', join(import.meta.dirname, 'java'), jars) };
});

/** The command that starts the stand-in, up to its main class. Builds it, with a class archive, on first use. */
export const standinCommand = lazy(async () => {
  const { jars, classes } = await compiled();
  const texts = readdirSync(resources).map((file) => readFileSync(join(resources, file), 'utf8'));
  const program = await java();
  const jvm = (target: string) => [...flags, '-cp', [join(target, 'standin.jar'), ...jars].join(':')];
  const built = await installed('logstash', [classes, texts, flags], async (cwd) => {
    await run(join(await javaHome(), 'bin/jar'), ['cf', 'standin.jar', '-C', classes, '.', '-C', resources, '.'], {
      cwd,
    });
    await run(program, [...jvm(cwd), '-XX:DumpLoadedClassList=classes.txt', 'Training', plugins], { cwd });
    const dump = ['-Xshare:dump', '-XX:SharedClassListFile=classes.txt', '-XX:SharedArchiveFile=standin.jsa'];
    await run(program, [...jvm(cwd), ...dump], { cwd });
  });
  return [program, ...jvm(built), `-XX:SharedArchiveFile=${join(built, 'standin.jsa')}`];
});

/** What `logstash` is given, or undefined when the container runs another program. */
function logstashArguments({ command, args = [] }: Container) {
  const words = [...(command ?? []), ...args];
  // The image's entrypoint passes options on to Logstash, and runs anything else.
  if (!words.length || words[0].startsWith('-')) return words;
  return basename(words[0]) === 'logstash' ? words.slice(1) : undefined;
}

/** The pod's own heap, where that is smaller than the stand-in's. */
const heapOf = ({ env }: Container) => env.LS_JAVA_OPTS?.match(/-Xmx[1-4]?\d\dm/g) ?? [];

function standin([command, ...jvm]: string[], container: Container, args: string[]): Launch {
  const version = /:(\d+\.\d+\.\d+)/.exec(basename(container.image))?.[1] ?? '8.19.20';
  const properties = [
    `-Dlogstash.version=${version}`,
    `-Dlogstash.entrypoint=${!container.command}`,
    `-Dpod.ip=${container.podIP}`,
  ];
  return { command, args: [...jvm, ...heapOf(container), ...properties, 'Main', ...args] };
}

const quickStart = [
  ...smallJvm,
  '-Xms64m',
  '-Djruby.compile.invokedynamic=false',
  '-XX:-HeapDumpOnOutOfMemoryError',
  ...unverified,
];

/** Real Logstash finds its settings and pipeline where the image has them, and its API binds to the pod's address. */
function real(classes: string, container: Container, args: string[]): Launch {
  const { env } = container;
  const isPaced = env.STANDIN_THREAD_RATE || env.STANDIN_POD_RATE || Number(env.STANDIN_TIME_SCALE) > 1;
  const files = [`${home}/pipeline/*`, ...(isPaced ? [join(import.meta.dirname, 'pace.conf')] : [])];
  const config = `/{${files.map((path) => path.slice(1))}}`;
  const folder = join(container.scratch, 'home');
  mkdirSync(join(folder, 'pipeline'), { recursive: true });
  cpSync(join(installation, 'config'), join(folder, 'config'), { recursive: true });
  writeFileSync(join(folder, 'config/pipelines.yml'), `- {pipeline.id: main, path.config: "${config}"}\n`);
  const paths = ['--path.settings', `${home}/config`, '--path.data', `${home}/data`, '--path.logs', container.scratch];
  return {
    command: join(installation, 'bin/logstash'),
    // The sandbox's user is root, which Logstash 9 refuses.
    args: [...paths, '--api.http.host', container.podIP, '--setting', 'allow_superuser=true', ...args],
    // These halve the cost of a start, and of the top speed too.
    env: { LS_JAVA_OPTS: `${env.LS_JAVA_OPTS ?? ''} ${quickStart.join(' ')}`, STANDIN_CLASSES: classes },
    mounts: [
      { hostPath: installation, mountPath: installation, readOnly: true },
      { hostPath: folder, mountPath: home },
    ],
  };
}

/** Any image with `logstash` in its name: the stand-in, or with LOGSTASH_HOME set, the Logstash installed there. */
export const logstashImage: Image = {
  matches: (reference) => basename(reference).includes('logstash'),
  async prepare() {
    const { classes } = await compiled();
    const command = installation ? [] : await standinCommand();
    return (container) => {
      const args = logstashArguments(container);
      if (args) return installation ? real(classes, container, args) : standin(command, container, args);
      const [program, ...rest] = [...(container.command ?? []), ...(container.args ?? [])];
      return { command: program, args: rest };
    };
  },
};
