import { setFlagsFromString } from 'node:v8';
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { OperatorOptions } from '../controller/operator.js';
import { EXIT, InputError } from './errors.js';

function address(text: string) {
  const [, host, port] = /^(\[[0-9a-f:.]+\]|[^:]+):(\d{1,5})$/i.exec(text) ?? [];
  if (!host || Number(port) > 65_535) throw new InvalidArgumentError('Give a host and port, such as 0.0.0.0:8080.');
  return { host: host.replace(/^\[|\]$/g, ''), port: Number(port) };
}

function namespace(text: string) {
  if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError('Give one namespace, such as logging.');
}

function factor(text: string) {
  if (Number(text) >= 1 && Number(text) <= 1000) return Number(text);
  throw new InvalidArgumentError('Give a number from 1 to 1000.');
}

export function registerRun(program: Command) {
  program
    .command('run')
    .description('Run the operator, from a kubeconfig or in a pod.')
    .option('--kubeconfig <file>', "default: KUBECONFIG, ~/.kube/config, then the pod's service account")
    .option('--context <name>', 'the kubeconfig context to use')
    .option('-n, --namespace <name>', 'manage only the pipelines of this namespace (default: all)', namespace)
    .option('-l, --selector <labels>', 'manage only the pipelines with these labels, such as shard=a')
    .option('--leader-elect', 'act only while holding a Lease, so that several replicas can run')
    .option('--leader-namespace <name>', "where the Lease is kept (default: the context's or the pod's)", namespace)
    .addOption(
      new Option('--listen <host:port>', 'where /healthz, /readyz and /metrics are served')
        .argParser(address)
        .default({ host: '127.0.0.1', port: 8080 }, '127.0.0.1:8080'),
    )
    .addOption(
      new Option('--log-level <level>', 'the least to log').choices(['debug', 'info', 'warn', 'error']).default('info'),
    )
    .option('--time-scale <factor>', 'divide every window by this, for tests and demos', factor, 1)
    .action(run);
}

async function run(options: OperatorOptions & { logLevel: string }) {
  // On a large machine V8 lets the heap reach four times what is in use before it collects.
  setFlagsFromString('--heap-growing-percent=40');
  const [{ pino, stdTimeFunctions }, { runOperator, SelectorError }, { KubeconfigError }] = await Promise.all([
    import('pino'),
    import('../controller/operator.js'),
    import('../io/kube/index.js'),
  ]);
  const log = pino({
    level: options.logLevel,
    base: undefined,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stop.abort());

  try {
    const outcome = await runOperator(options, log, stop.signal);
    // A pass may still be waiting for a server that will never answer.
    process.exit(outcome === 'stopped' ? 0 : EXIT.failure);
  } catch (error) {
    throw error instanceof KubeconfigError || error instanceof SelectorError ? new InputError(error.message) : error;
  }
}
