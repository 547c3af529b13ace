import { finding } from '../../core/model/findings.js';
import { type Config, type Leaf, pluginsIn } from './config.js';
import type { Context } from './context.js';
import type { Place } from './source.js';

const OLD_TOPIC = '[@metadata][topic]';
const TOPIC = '[@metadata][kafka][topic]';

/** Words that field names are made of, under each slip of the fingers: two letters swapped, or one missing. */
const SLIPS = new Map(
  'response request message timestamp status upstream duration address hostname length method latency referer'
    .split(' ')
    .flatMap((word) =>
      [...word.slice(2)].flatMap((_, i): [string, string][] => [
        [word.slice(0, i + 1) + word[i + 2] + word[i + 1] + word.slice(i + 3), word],
        [word.slice(0, i + 1) + word.slice(i + 2), word],
      ]),
    )
    .filter(([slip, word]) => slip !== word && !['stats', 'refer'].includes(slip)),
);

const FILE_OPTION =
  /^(template|cacert|database|patterns_dir|dictionary_path|ssl_(certificate(_authorities)?|key)|jdbc_driver_library|(ssl_)?(key|trust)store(_path|_location)?|\w+_filepath|jaas_path)$/;

/** Common outputs that users install themselves. */
const NOT_BUNDLED = /^(opensearch|amazon_es|loki|clickhouse|mongodb|influxdb|jdbc|syslog|datadog_logs)$/;

/** An index name that Elasticsearch takes. `ownTopicField` is set where a filter fills the old field itself. */
export function mendIndex(index: string, ownTopicField: boolean): string {
  const lower = index.replace(/([%$]\{+[^}]{0,300}\}+)|[A-Z]+/g, (text, reference) => reference ?? text.toLowerCase());
  return ownTopicField ? lower : lower.replaceAll(OLD_TOPIC, TOPIC);
}

export const setsOldTopicField = ({ scalar, option, key }: Leaf) =>
  key?.name === OLD_TOPIC ||
  (/^(add_field|copy|rename|replace|target)$/.test(option?.name ?? '') && scalar.text === OLD_TOPIC) ||
  (option?.name === 'code' && /\.set\(\s{0,9}\\?["']\[@metadata\]\[topic\]/.test(scalar.text));

export const isIndex = ({ plugin, option }: Leaf) => plugin?.name === 'elasticsearch' && option?.name === 'index';

/** Faults in one piece of a filter or an output. */
export function reviewLeaf(leaf: Leaf, place: Place, ownTopicField: boolean, { report }: Context): void {
  const { scalar, plugin, option, key } = leaf;
  if (!ownTopicField && scalar.text.includes(OLD_TOPIC)) {
    const message = isIndex(leaf)
      ? `Only old Filebeat sends ${OLD_TOPIC}; without it the index is unresolved and every event is dropped. The manifest has ${TOPIC}.`
      : `Only old Filebeat sends ${OLD_TOPIC}: write ${TOPIC} in the manifest.`;
    report.add(place, finding('OldTopicField', 'warning', message));
  }
  if (scalar.text.includes('[@metadata][kafka][headers]')) {
    report.notCarried(place, 'Reading record headers', 'the operator sets decorate_events to basic', 'error');
  }
  if (scalar.text.includes('[event][original]') && option?.name !== 'remove_field') {
    const why =
      'the operator has the json codec leave this copy of each record out, unless logstash.codec is json { ecs_compatibility => v8 }';
    report.notCarried(place, '[event][original]', why);
  }
  if (!plugin || !option) return;
  if (plugin.name === 'mutate' || plugin.name === 'date') {
    for (const word of `${key?.name ?? ''} ${scalar.text}`.toLowerCase().match(/[a-z]+/g) ?? []) {
      if (!SLIPS.has(word)) continue;
      const message = `"${word}" may be a misspelling of "${SLIPS.get(word)}", and a filter passes over a field that is not there. It is kept as written.`;
      report.add(place, finding('FieldLooksMisspelt', 'warning', message));
    }
  }
  if (isIndex(leaf) && mendIndex(scalar.text, true) !== scalar.text) {
    const message =
      'Elasticsearch refuses capitals in an index name, and Logstash drops the event. The manifest has it in lower case.';
    report.add(place, finding('UppercaseIndex', 'warning', message));
  }
}

/** Says so where a leaf that stays as text names a file. */
export function reviewFile({ plugin, option }: Leaf, place: Place, { report }: Context): void {
  if (!plugin || !option) return;
  if (!FILE_OPTION.test(option.name) && !(plugin.name === 'ruby' && option.name === 'path')) return;
  const message = `${plugin.name} reads the file that ${option.name} names: mount it through logstash.podTemplate.`;
  report.add(place, finding('FileNeeded', 'warning', message));
}

/** Plugins that tie this pipeline to something that does not come with it. */
export function reviewPlugins(configs: Config[], { report }: Context): void {
  for (const { config, plugin } of pluginsIn(configs, 'input')) {
    if (plugin.name === 'kafka') continue;
    const why = 'a SyncPipeline reads only Kafka, so keep a Logstash running for it';
    report.notCarried(config.source.at(plugin.start), `The ${plugin.name} input`, why);
  }
  for (const { config, plugin } of pluginsIn(configs, 'output')) {
    if (NOT_BUNDLED.test(plugin.name)) {
      const message = `Elastic's image has no ${plugin.name} output: set logstash.image to the image that you run now.`;
      report.add(config.source.at(plugin.start), finding('ImageNeeded', 'warning', message));
    }
    if (plugin.name !== 'pipeline') continue;
    const why =
      "the new pods run one pipeline, so this output would block. Put that pipeline's filters and outputs in its place";
    report.notCarried(config.source.at(plugin.start), 'The pipeline that this output sends to', why, 'error');
  }
}
