import type { SecretRef } from '../../api/fields.js';
import type { Plugin, Section, SectionKind, Span } from '../../api/logstash-syntax/index.js';
import { finding } from '../../core/model/findings.js';
import { bodyOf, type Config, editedText, isWithin, type Leaf, leavesOf, pluginsIn } from './config.js';
import { type Context, VARIABLE } from './context.js';
import { readSink, reviewSink, type Sink, whyRaw } from './elasticsearch.js';
import { TEXT_OPTIONS } from './kafka-input.js';
import { Options } from './options.js';
import { type OrderSign, signInLeaf } from './ordering.js';
import { isSecretName, redactComments, redactLeaf, rememberSecrets } from './redact.js';
import { isIndex, mendIndex, reviewFile, reviewLeaf, setsOldTopicField } from './review.js';
import type { Place } from './source.js';

export type EnvVar = { name: string } & ({ value: string } | { valueFrom: { secretKeyRef: SecretRef } });

/** What the kafka inputs of one Logstash pipeline share: all that follows them. */
export interface Carried {
  filter: string;
  output: string;
  elasticsearch?: Sink;
  /** Comments from the parts that became fields. */
  comments: string[];
  /** Characters in the filter, the output and the comments. */
  length: number;
  env: EnvVar[];
  orderSign?: OrderSign;
  /** The first backslash that `config.support_escapes` would decode. */
  escape?: Place;
  /** An input's option as text, without its credentials. */
  written(input: Options, option: string): string[];
}

/** Variables that every container has. */
const ALWAYS_SET = new Set(['HOSTNAME', 'HOME', 'PATH', 'PWD']);

export function carryText(configs: Config[], context: Context): Carried {
  const all = configs.map((config) => ({
    config,
    leaves: leavesOf([...bodyOf(config, 'filter'), ...bodyOf(config, 'output')]),
  }));
  const ownTopicField = all.some(({ leaves }) => leaves.some(setsOldTopicField));
  const sink = chooseSink(configs, context);
  const elasticsearch = sink && readSink(sink, (index) => mendIndex(index, ownTopicField), context);
  sink?.config.edits.push({ start: sink.plugin.start, end: sink.plugin.end, text: '' });

  const env = new Map<string, EnvVar>();
  const signs: Pick<Carried, 'orderSign' | 'escape'> = {};
  for (const { config, leaves } of all) {
    rememberSecrets(leavesOf(bodyOf(config, 'input')), context);
    for (const leaf of [...inputLeaves(config), ...leaves]) {
      const place = config.source.at(leaf.scalar.start);
      const what = signInLeaf(leaf);
      if (what) signs.orderSign ??= { what, place };
      reviewLeaf(leaf, place, ownTopicField, context);
      if (sink && leaf.plugin === sink.plugin) continue;
      if (leaf.scalar.type === 'string' && /\\["'\\nrt0]/.test(leaf.scalar.text)) signs.escape ??= place;
      const text = carryLeaf(leaf, place, env, context);
      editLeaf(config, leaf, isIndex(leaf) ? mendIndex(text, ownTopicField) : text);
    }
  }
  configs.forEach((config) => redactComments(config, context));

  const texts = new Map(configs.map((config) => [config, editedText(config)]));
  const hasOutput = configs.some((config) => bodyOf(config, 'output').some((statement) => statement !== sink?.plugin));
  const kinds: SectionKind[] = hasOutput ? ['filter', 'output'] : ['filter'];
  const block = (kind: SectionKind) =>
    all
      .flatMap(({ config, leaves }) => {
        // Taking the indentation off would reach into a string of several lines.
        const fixed = leaves.some(({ scalar, key }) => scalar.text.includes('\n') || key?.name.includes('\n'));
        const insides = config.sections.filter((section) => section.kind === kind).map(insideOf);
        return insides.map(texts.get(config)!).map((text) => (fixed ? text : dedent(text)).trim());
      })
      .filter(Boolean)
      .join('\n\n');
  const [filter, output] = [block('filter'), hasOutput ? block('output') : ''];
  const comments = configs.flatMap((config) =>
    looseComments(config, kinds, sink?.config === config ? sink.plugin : undefined).map(texts.get(config)!),
  );
  return {
    filter,
    output,
    elasticsearch,
    comments,
    length: filter.length + output.length + comments.join().length,
    env: [...env.values()],
    ...signs,
    written: (input, option) => input.all(option).map(({ value }) => texts.get(input.config)!(value)),
  };
}

/** The elasticsearch output that becomes `spec.elasticsearch`: the only one, if every event reaches it. */
function chooseSink(configs: Config[], context: Context): Options | undefined {
  const sinks = pluginsIn(configs, 'output')
    .filter(({ plugin }) => plugin.name === 'elasticsearch')
    .map(({ config, plugin }) => new Options(config, plugin, context));
  sinks.forEach((sink) => reviewSink(sink, context));
  const [sink] = sinks;
  if (!sink) return undefined;
  let why: string | undefined;
  if (sinks.length > 1) why = `there are ${sinks.length} of them`;
  else if (!bodyOf(sink.config, 'output').includes(sink.plugin)) why = 'it stands under a condition';
  else if (context.hasCanal) why = "spec.elasticsearch would index Canal's rows by primary key into other indices";
  else why = whyRaw(sink, context);
  if (!why) return sink;
  const message = `The elasticsearch output stays as text in logstash.output, since ${why}. elasticsearch.lifecycle does not reach its indices.`;
  context.report.add(sink.place(), finding('OutputKeptAsText', 'info', message));
  return undefined;
}

const inputLeaves = (config: Config) =>
  leavesOf(
    pluginsIn([config], 'input').flatMap(({ plugin }) =>
      plugin.name === 'kafka'
        ? { ...plugin, attributes: plugin.attributes.filter(({ name }) => TEXT_OPTIONS.includes(name)) }
        : [],
    ),
  );

/** The leaf's text without credentials. Each variable that it then needs is added to `env`. */
function carryLeaf(leaf: Leaf, place: Place, env: Map<string, EnvVar>, context: Context): string {
  const { secrets } = context;
  reviewFile(leaf, place, context);
  const text = redactLeaf(leaf, (hint, value) => {
    // The prefix keeps the name from matching a setting, which Logstash's image would try to apply.
    const key = `SECRET_${hint
      .replace(/[^A-Za-z0-9]+/g, '_')
      .slice(0, 80)
      .toUpperCase()}`;
    const secretKeyRef = secrets.ref(
      key,
      value,
      `the credential in ${leaf.plugin!.name}'s ${leaf.option!.name}`,
      place,
    );
    env.set(secretKeyRef.key, { name: secretKeyRef.key, valueFrom: { secretKeyRef } });
    return secretKeyRef.key;
  });
  for (const [, name = '', fallback] of text.includes('${') ? text.matchAll(VARIABLE) : []) {
    if (env.has(name) || ALWAYS_SET.has(name)) continue;
    const value = context.env.get(name);
    if (value !== undefined && !isSecret(leaf, name, value)) env.set(name, { name, value });
    else if (value === undefined && fallback !== undefined) context.noteDefault(name, place);
    else env.set(name, { name, valueFrom: { secretKeyRef: secrets.ref(name, '', `the value of \${${name}}`, place) } });
  }
  return text;
}

function isSecret(leaf: Leaf, variable: string, value: string): boolean {
  const text = leaf.scalar.text.replace(VARIABLE, (whole, name) => (name === variable ? value : whole));
  return isSecretName(variable) || redactLeaf({ ...leaf, scalar: { ...leaf.scalar, text } }, () => '') !== text;
}

function editLeaf(config: Config, { scalar }: Leaf, text: string): void {
  if (text === scalar.text) return;
  const quote = scalar.type === 'string' ? config.source.text[scalar.start] : '"';
  config.edits.push({ start: scalar.start, end: scalar.end, text: `${quote}${text}${quote}` });
}

const insideOf = ({ inside, end }: Section): Span => ({ start: inside, end: end - 1 });

function looseComments(config: Config, carried: SectionKind[], sink?: Plugin): Span[] {
  const insides = config.sections.filter(({ kind }) => carried.includes(kind)).map(insideOf);
  return config.comments.filter(({ start }) => !isWithin(insides, start) || (sink && isWithin([sink], start)));
}

const dedent = (text: string) => text.replaceAll(`\n${/\n([ \t]*)\S/.exec(text)?.[1] ?? ''}`, '\n');
