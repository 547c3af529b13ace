import { type Command, InvalidArgumentError } from 'commander';
import { elasticsearchUrl } from '../api/elasticsearch.js';
import { parsePipeline } from '../api/parse.js';
import { plural } from '../core/model/findings.js';
import { rejectedPatternOf } from '../core/outputs/elasticsearch/index-names.js';
import { matcherOf } from '../core/model/topic-rules.js';
import type { Cause } from '../io/elasticsearch/rejected.js';
import { InputError } from './errors.js';
import type { Stored } from './live.js';
import { type KubeOptions, outputOption, withKubeOptions } from './options.js';
import { dataText, hanging } from './output.js';

interface Options extends KubeOptions {
  elasticsearch?: string;
  username?: string;
  output: string;
}

const PASSWORD_ENV = 'ELASTICSEARCH_PASSWORD';
const LONGEST_SAMPLE = 600;

function url(text: string): string {
  if (elasticsearchUrl.safeParse(text).success) return text;
  throw new InvalidArgumentError('Give a URL with no password in it, such as https://localhost:9200.');
}

async function read(name: string, options: Options) {
  const [
    { connectKube, KubeconfigError },
    { Lookups },
    { resolveCredentials },
    { Client },
    { readRejected },
    { timingAt },
  ] = await Promise.all([
    import('../io/kube/index.js'),
    import('../io/lookups.js'),
    import('../io/secrets/credentials.js'),
    import('../io/elasticsearch/client.js'),
    import('../io/elasticsearch/rejected.js'),
    import('../core/model/timing.js'),
  ]);
  const kube = await connectKube({ ...options, mayWrite: () => false }).catch((error: unknown) => {
    throw error instanceof KubeconfigError ? new InputError(error.message) : error;
  });
  try {
    const namespace = options.namespace ?? kube.defaultNamespace;
    const stored = await kube.get<Stored>('SyncPipeline', namespace, name);
    if (!stored) throw new InputError(`there is no SyncPipeline ${name} in the namespace ${namespace}`);
    const parsed = parsePipeline(stored);
    if ('issues' in parsed) throw new InputError(`${parsed.issues[0]?.field}: ${parsed.issues[0]?.message}`);
    const { pipeline } = parsed;
    const es = pipeline.spec.elasticsearch;
    const hosts = options.elasticsearch ? [options.elasticsearch] : es?.hosts;
    if (!hosts)
      throw new InputError(`${name} has no spec.elasticsearch: give its output's address with --elasticsearch`);
    const password = process.env[PASSWORD_ENV];
    if (options.username && !password) throw new InputError(`--username needs the password in ${PASSWORD_ENV}`);

    // Only the Secrets that this needs, as the reader may have no right to the others.
    const needed = es && (options.username ? { ...es, passwordSecretRef: undefined, apiKeySecretRef: undefined } : es);
    const spec = {
      ...pipeline.spec,
      elasticsearch: needed,
      canal: undefined,
      kafka: { ...pipeline.spec.kafka, tls: undefined, sasl: undefined },
    };
    const lookups = new Lookups(kube, timingAt(), namespace);
    const { elasticsearch: login } = await resolveCredentials(spec, (secret) => lookups.secret(namespace, secret));
    const username = options.username ?? es?.username;
    const client = new Client({ hosts, username }, { ...login, ...(options.username && { password }) });
    const topics = [
      ...matcherOf(pipeline.spec).named,
      ...(stored.status?.groups ?? []).flatMap((group) => group.topics),
    ];
    return { index: rejectedPatternOf(pipeline), ...(await readRejected(client, pipeline, topics)) };
  } finally {
    kube.close();
  }
}

function causeText({ cause, count, failureStore, sample }: Cause): string {
  const error = sample['error'] as { message?: string } | undefined;
  const document =
    typeof sample['document'] === 'string' ? sample['document'] : JSON.stringify(sample['document'] ?? '');
  const fields = {
    newest: sample['@timestamp'],
    record: sample['topic'] && `${sample['topic']}, partition ${sample['partition']}, offset ${sample['offset']}`,
    index: sample['index'],
    reason: sample['reason'] ?? error?.message,
    document: document.length > LONGEST_SAMPLE ? `${document.slice(0, LONGEST_SAMPLE)}…` : document,
  };
  const lines = Object.entries(fields).flatMap(([label, text]) =>
    text ? hanging(`    ${label.padEnd(10)}`, String(text)) : [],
  );
  return [
    hanging(`${count} × `, `${cause}${failureStore ? " (in Elasticsearch's failure store)" : ''}`),
    ...lines,
  ].join('\n');
}

export function registerRejected(program: Command): void {
  withKubeOptions(program.command('rejected'), "the pipeline's namespace (default: the context's)")
    .description('Group the documents that Elasticsearch refused by cause, with a sample of each.')
    .argument('<pipeline>', 'the name of a SyncPipeline')
    .option('--elasticsearch <url>', 'reach Elasticsearch here instead of at elasticsearch.hosts', url)
    .option('--username <name>', `log in as this user, with the password in ${PASSWORD_ENV}`)
    .addOption(outputOption(['text', 'json', 'yaml']))
    .action(async (name: string, options: Options) => {
      const found = await read(name, options);
      if (options.output !== 'text') return void process.stdout.write(dataText(options.output, found));
      const total = found.causes.reduce((sum, { count }) => sum + count, found.others);
      const parts = [
        found.index
          ? `${plural(total, 'refused document')}; they are kept in ${found.index}`
          : `${name} drops refused documents`,
        ...found.causes.map(causeText),
        ...(found.others > 0 ? [`${found.others} more have rarer causes`] : []),
      ];
      process.stdout.write(`${parts.join('\n\n')}\n`);
    });
}
