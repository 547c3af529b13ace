import { type Command, InvalidArgumentError, Option } from 'commander';
import { EXIT, InputError } from './errors.js';

interface Flags {
  name?: string;
  namespace?: string;
  env?: string[];
  output: 'yaml' | 'json';
}

function kubernetesName(text: string): string {
  if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError('Use up to 63 lower-case letters, digits and "-", such as shop-logs.');
}

export function registerImport(program: Command): void {
  program
    .command('import')
    .description('Print a manifest in Observe mode for an existing Logstash, and on standard error what was wrong.')
    .argument(
      '<file...>',
      'logstash.conf or a conf.d folder; logstash.yml, pipelines.yml, canal.properties, instance.properties; - for standard input',
    )
    .option('--name <name>', "the SyncPipeline's name, or a prefix for several (default: the group id)", kubernetesName)
    .option('-n, --namespace <namespace>', 'its namespace', kubernetesName)
    .option(
      '--env <NAME=VALUE>',
      'the value of a ${NAME} in the files; may be repeated',
      (pair, pairs: string[] = []) => [...pairs, pair],
    )
    .addOption(
      new Option('-o, --output <format>', 'the format of the manifest').choices(['yaml', 'json']).default('yaml'),
    )
    .action(runImport);
}

async function runImport(names: string[], { env: pairs = [], output, ...metadata }: Flags): Promise<void> {
  const env = new Map(
    pairs.map((pair) => {
      const [name = '', ...value] = pair.split('=');
      if (!name || value.length === 0) throw new InputError('--env takes NAME=VALUE, such as --env KAFKA=kafka:9092');
      return [name, value.join('=')];
    }),
  );
  const { readSources } = await import('./import-files.js');
  const { formatManifests, importFiles } = await import('../offline/import/index.js');
  const { ImportError } = await import('../offline/import/source.js');
  const { files, skipped } = await readSources(names).catch((error: unknown) => {
    throw error instanceof ImportError ? new InputError(error.message) : error;
  });
  const result = importFiles(files, { ...metadata, env });

  const findings = [...skipped, ...result.findings];
  process.stderr.write(findings.map((f) => `${f.file}:${f.line}: ${f.severity} ${f.code}: ${f.message}\n`).join(''));
  if ('refusal' in result) throw new InputError(result.refusal);

  const items = result.pipelines.map(({ manifest }) => manifest);
  const object = items.length === 1 ? items[0] : { apiVersion: 'v1', kind: 'List', items };
  process.stdout.write(output === 'json' ? `${JSON.stringify(object, null, 2)}\n` : formatManifests(result.pipelines));
  if (findings.some(({ severity }) => severity === 'error')) process.exitCode = EXIT.failure;
}
