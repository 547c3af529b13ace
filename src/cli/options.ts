import { type Command, InvalidArgumentError, Option } from 'commander';
import { hostAndPort, objectName } from '../api/fields.js';
import { duration, parseTime } from '../api/units.js';

export interface KubeOptions {
  namespace?: string;
  kubeconfig?: string;
  context?: string;
}

export interface LiveOptions extends KubeOptions {
  /** Milliseconds. */
  sample: number;
  bootstrapServer?: string[];
}

export interface SourceOptions extends LiveOptions {
  filename: string[];
  snapshot?: string;
  live?: boolean;
  kafkaOnly?: boolean;
  save?: string;
  at?: number;
}

function refuse(advice: string): never {
  throw new InvalidArgumentError(advice);
}

function sample(text: string): number {
  const millis = duration.safeParse(text).data ?? 0;
  return millis >= 1000 && millis <= 3_600_000 ? millis : refuse('Give a duration from 1s to 1h, such as 30s.');
}

const servers = (text: string) =>
  text
    .split(',')
    .map(
      (server) => hostAndPort.safeParse(server.trim()).data ?? refuse('Give a host and port, such as localhost:9092.'),
    );

const time = (text: string) =>
  parseTime(text) ?? refuse('Give a time with its offset, such as 2027-01-02T00:00:00+08:00.');
const namespace = (text: string) => objectName.safeParse(text).data ?? refuse('Give one namespace, such as logging.');

export const outputOption = (formats: string[]) =>
  new Option('-o, --output <format>', 'what to print').choices(formats).default(formats[0]);

export const withKubeOptions = (command: Command, namespaceHelp: string) =>
  command
    .option('-n, --namespace <name>', namespaceHelp, namespace)
    .option('--kubeconfig <file>', "default: KUBECONFIG, ~/.kube/config, then the pod's service account")
    .option('--context <name>', 'the kubeconfig context to use');

export const withLiveOptions = (command: Command, namespaceHelp: string) =>
  withKubeOptions(
    command
      .addOption(
        new Option('--sample <duration>', 'how long to measure rates for').argParser(sample).default(30_000, '30s'),
      )
      .option('--bootstrap-server <host:port>', 'reach Kafka here instead of at kafka.bootstrapServers', servers),
    namespaceHelp,
  );

/** The options that say which pipelines to plan, and from what. */
export const withSourceOptions = (command: Command) =>
  withLiveOptions(
    command
      .requiredOption(
        '-f, --filename <file>',
        'a manifest, or - for standard input; may be repeated',
        (file, earlier?: string[]) => [...(earlier ?? []), file],
      )
      .addOption(new Option('--snapshot <file>', 'plan from a saved or written snapshot').conflicts('live'))
      .option('--live', 'plan from the cluster; changes nothing')
      .option('--at <time>', 'plan for another moment, such as the day of a peak', time)
      .option('--save <file>', 'with --live, write the snapshot')
      .option('--kafka-only', 'with --live, do not ask Kubernetes'),
    "the namespace of a manifest that gives none (default: with --live the context's, else default)",
  );
