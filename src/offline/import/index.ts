import { stringify } from 'yaml';
import { LIMITS } from '../../api/fields.js';
import { parsePipeline } from '../../api/parse.js';
import { API, API_VERSION } from '../../api/pipeline.js';
import { finding, listOf } from '../../core/model/findings.js';
import { attachCanal } from './canal.js';
import { readDestinations } from './canal-files.js';
import { reviewDestination } from './canal-review.js';
import { Context } from './context.js';
import { compareDrafts, type Draft, draftsOf, type SpecInput } from './drafts.js';
import { layOut, MAX_PIPELINES, roleOf } from './layout.js';
import { ImportError, type PlacedFinding, Source } from './source.js';

export interface ImportOptions {
  name?: string;
  namespace?: string;
  /** Values of the `${NAME}` variables in the files. */
  env?: ReadonlyMap<string, string>;
}

export interface Imported {
  manifest: { apiVersion: string; kind: string; metadata: { name: string; namespace?: string }; spec: SpecInput };
  /** Comments from the parts of the files that became fields. */
  comments: string[];
}

/** A refusal comes with what had been found until then. */
export type ImportResult = { findings: PlacedFinding[] } & ({ pipelines: Imported[] } | { refusal: string });

const KIB = 1024;
/** Each pipeline repeats the filters and outputs, so a small input could otherwise print a huge one. */
const MAX_PRINTED = 4 * KIB * KIB;

/** Turns the files of a hand-made Logstash and Canal into manifests in Observe mode. */
export function importFiles(files: { path: string; text: string }[], options: ImportOptions = {}): ImportResult {
  const context = new Context(
    options.env ?? new Map(),
    files.some(({ path }) => roleOf(path) === 'canal'),
  );
  try {
    const sources = files.map(({ path, text }) => new Source(path, text));
    const pipelines = convert(sources, options, context);
    return { pipelines, findings: context.report.findings };
  } catch (error) {
    if (!(error instanceof ImportError)) throw error;
    return { refusal: error.message, findings: context.report.findings };
  }
}

function convert(sources: Source[], options: ImportOptions, context: Context): Imported[] {
  const destinations = readDestinations(
    sources.filter(({ path }) => roleOf(path) === 'canal'),
    context,
  );
  destinations.forEach((destination) => reviewDestination(destination, context.report));

  const drafts: Draft[] = [];
  for (const pipeline of layOut(sources, context.report)) {
    drafts.push(...draftsOf(pipeline, context));
    checkAmount(drafts);
  }
  if (drafts.length === 0) {
    const paths = listOf(sources.map(({ path }) => path));
    throw new ImportError(
      `there is no kafka input in ${paths}: give the Logstash configuration that reads the topics.`,
    );
  }
  const [unset] = context.unset.values();
  if (unset) {
    const names = [...context.unset.keys()];
    const flags = names.slice(0, 20).map((name) => `--env ${name}=VALUE`);
    throw new ImportError(`the manifest needs the value of ${listOf(names)}: import with ${flags.join(' ')}`, unset);
  }
  compareDrafts(drafts, context);
  attachCanal(destinations, drafts, context);

  const names = namesOf(drafts, options.name);
  context.secrets.finish(`${names[0]}-credentials`, context.report);
  return drafts.map((draft, index) => {
    settleOrdering(draft, context);
    const metadata = { name: names[index]!, namespace: options.namespace };
    // Through JSON, to leave no undefined field and no object that two places share.
    const manifest = JSON.parse(
      JSON.stringify({ apiVersion: API_VERSION, kind: API.kind, metadata, spec: draft.spec }),
    );
    validate(manifest, draft, context);
    return { manifest, comments: draft.carried.comments };
  });
}

function checkAmount(drafts: Draft[]): void {
  const size = drafts.reduce((sum, { carried }) => sum + carried.length, 0);
  if (drafts.length <= MAX_PIPELINES && size <= MAX_PRINTED) return;
  throw new ImportError(
    `these files give ${drafts.length} pipelines with ${size} characters of filters, outputs and comments; ` +
      `the limits are ${MAX_PIPELINES} and ${MAX_PRINTED}: import them in parts.`,
  );
}

function namesOf(drafts: Draft[], given?: string): string[] {
  if (given && drafts.length === 1) return [given];
  const taken = new Set<string>();
  return drafts.map(({ label }) => {
    const words = label
      .toLowerCase()
      .slice(0, 50)
      .match(/[a-z0-9]+/g) ?? ['logstash'];
    const base = [...(given ? [given] : []), ...words].join('-');
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
    taken.add(name);
    return name;
  });
}

function settleOrdering({ spec, orderSign, inputs }: Draft, { report }: Context): void {
  if (orderSign) {
    for (const topic of spec.topics) topic.ordering = 'Key';
    const message = `ordering is Key, since ${orderSign.what}. Partitions then stay as they are: write None if order does not matter.`;
    report.add(orderSign.place, finding('OrderingKept', 'info', message));
  } else if (spec.topics.some(({ ordering }) => ordering === 'None')) {
    const message =
      'ordering is None, since nothing in the files depends on order. Write Key if records of one key must stay in order.';
    report.add(inputs[0].options.place(), finding('OrderingAssumed', 'info', message));
  }
}

/** The input's options, by the field that they became. */
const ORIGINS: [RegExp, string][] = [
  [/bootstrapServers/, 'bootstrap_servers'],
  [/topics.*pattern/, 'topics_pattern'],
  [/topics/, 'topics'],
  [/groupId/, 'group_id'],
  [/codec/, 'codec'],
];

function validate(
  manifest: Imported['manifest'],
  { inputs: [{ options }], carried }: Draft,
  { report }: Context,
): void {
  // The text was parsed as it was read, and a second time would double the cost of a large file.
  const abridged = (text?: string) => (text && text.length <= LIMITS.rawText ? 'drop {}' : text);
  const { logstash } = manifest.spec;
  const texts = { filter: abridged(logstash.filter), output: abridged(logstash.output) };
  const parsed = parsePipeline({ ...manifest, spec: { ...manifest.spec, logstash: { ...logstash, ...texts } } });
  if ('issues' in parsed) {
    const { field, message } = parsed.issues[0]!;
    const option = ORIGINS.find(([pattern]) => pattern.test(field))?.[1];
    throw new ImportError(`cannot become a valid manifest: ${field}: ${message}`, options.place(option));
  }
  const size = new TextEncoder().encode(carried.filter + carried.output).length;
  if (size < 250 * KIB) return;
  const message =
    `The filters and outputs take ${Math.ceil(size / KIB)} KiB. Above 256 KiB a manifest needs ` +
    '`kubectl apply --server-side`, and above 1024 KiB no ConfigMap holds them: move tables into mounted files.';
  report.add(options.place(), finding('LargeConfiguration', 'warning', message));
}

/** One YAML document for each pipeline. */
export function formatManifests(pipelines: Imported[]): string {
  return pipelines
    .map(({ manifest, comments }) => {
      // Kubernetes reads YAML 1.1, where a bare `on` or `1_000` is no string, and more characters end a line.
      const body = stringify(manifest, { compat: 'yaml-1.1', lineWidth: 0 });
      const head = comments.map(
        (comment) => `${comment.replace(/[\p{Cc}\p{Zl}\p{Zp}\ufeff\ufffe\uffff]/gu, ' ').trimEnd()}\n`,
      );
      return head.join('') + body;
    })
    .join('---\n');
}
