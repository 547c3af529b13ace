import type { z } from 'zod';
import type { specSchema } from '../../api/pipeline.js';
import { finding } from '../../core/model/findings.js';
import { pluginsIn, readConfig } from './config.js';
import type { Context } from './context.js';
import { type KafkaInput, markingFilter, readKafkaInput } from './kafka-input.js';
import { type LogstashPipeline, MAX_PIPELINES } from './layout.js';
import { Options } from './options.js';
import { type OrderSign, signInInput, signInSettings } from './ordering.js';
import { reviewPlugins } from './review.js';
import { carrySettings, plainValue } from './settings.js';
import { formatPlace, ImportError } from './source.js';
import { type Carried, carryText } from './text.js';

export type SpecInput = z.input<typeof specSchema>;

/** One SyncPipeline in the making: the kafka inputs of one consumer group, and all that follows them. */
export interface Draft {
  /** What to name it after. */
  label: string;
  inputs: [KafkaInput, ...KafkaInput[]];
  spec: SpecInput & Required<Pick<SpecInput, 'topics'>>;
  carried: Carried;
  orderSign?: OrderSign;
}

export function draftsOf(pipeline: LogstashPipeline, context: Context): Draft[] {
  const configs = pipeline.sources.map(readConfig);
  reviewPlugins(configs, context);
  const settings = carrySettings(pipeline.settings, context);
  const plugins = pluginsIn(configs, 'input').filter(({ plugin }) => plugin.name === 'kafka');
  if (plugins.length === 0) return [];
  if (plugins.length > MAX_PIPELINES) {
    throw new ImportError(
      `${plugins.length} kafka inputs are more than the limit of ${MAX_PIPELINES}: import them in parts.`,
    );
  }
  const inputs = plugins.map(({ config, plugin }) => readKafkaInput(new Options(config, plugin, context), context));
  const carried = carryText(configs, context);
  if (!carried.elasticsearch && pluginsIn(configs, 'output').length === 0) {
    throw new ImportError(
      'this kafka input has no output: give the file that holds it too.',
      inputs[0]!.options.place(),
    );
  }
  if (carried.escape && pipeline.settings.get('config.support_escapes')?.value === 'true') {
    const why = 'the new pods keep a backslash as it is, so write the character itself in this string and any others';
    context.report.notCarried(carried.escape, 'config.support_escapes', why, 'error');
  }

  const groups = byGroup(inputs);
  return groups.map((group) => {
    const [{ connection, groupId }] = group;
    const marks = group.map((input) =>
      markingFilter(input, (option) => carried.written(input.options, option), group.length > 1),
    );
    const topics = new Map(group.flatMap((input) => input.topics).map((topic) => [JSON.stringify(topic), topic]));
    const values = [...settings].map(([key, { value }]) => [key, plainValue(value)]);
    return {
      label: groups.length === 1 && pipeline.id && pipeline.id !== 'main' ? pipeline.id : groupId,
      inputs: group,
      carried,
      orderSign: carried.orderSign ?? signInSettings(settings) ?? group.map(signInInput).find(Boolean),
      spec: {
        mode: 'Observe',
        kafka: connection,
        topics: [...topics.values()].map((topic) => ({ ...topic, ordering: 'None' })),
        logstash: {
          groupId,
          codec: sharedCodec(group, carried),
          settings: values.length > 0 ? Object.fromEntries(values) : undefined,
          filter: asBlock([...marks, carried.filter]),
          output: asBlock([carried.output]),
          podTemplate: carried.env[0] && { spec: { containers: [{ name: 'logstash', env: carried.env }] } },
        },
        elasticsearch: carried.elasticsearch,
      },
    };
  });
}

const asBlock = (parts: string[]) => (parts.some(Boolean) ? `${parts.filter(Boolean).join('\n\n')}\n` : undefined);

/** Two lists of brokers are one cluster if they have a broker in common. */
const sameGroup = (a: KafkaInput, b: KafkaInput) => a.groupId === b.groupId && sameCluster(a, b);

function sameCluster(a: KafkaInput, b: KafkaInput): boolean {
  const servers = new Set(a.connection.bootstrapServers);
  return b.connection.bootstrapServers.some((server) => servers.has(server));
}

function byGroup(inputs: KafkaInput[]): Draft['inputs'][] {
  const groups: Draft['inputs'][] = [];
  for (const input of inputs) {
    const group = groups.find(([first]) => sameGroup(first, input));
    if (!group) groups.push([input]);
    else if (loginOf(group[0]) !== loginOf(input)) throw sharedGroup(group[0], input, 'logs in differently');
    else group.push(input);
  }
  return groups;
}

const loginOf = ({ connection: { tls, sasl } }: KafkaInput) => JSON.stringify([tls, sasl]);

function sharedCodec([first, ...others]: Draft['inputs'], carried: Carried): string {
  const codecOf = ({ options }: KafkaInput) =>
    (carried.written(options, 'codec').at(-1) ?? 'plain').replace(/^["']?(\w\w+)["']?(\s*\{\s*\})?$/, '$1');
  const other = others.find((input) => codecOf(input) !== codecOf(first));
  if (other) throw sharedGroup(first, other, 'has another codec');
  return codecOf(first);
}

function sharedGroup(first: KafkaInput, second: KafkaInput, difference: string): ImportError {
  const message =
    `this kafka input shares group ${first.groupId} with the one at ${formatPlace(first.options.place())}, but ` +
    `${difference}. A group belongs to one SyncPipeline, which reads all of its topics alike: move one input to ` +
    'a group_id of its own, with its offsets, and import again.';
  return new ImportError(message, second.options.place('group_id'));
}

/** Refuses two pipelines with one group, and reports a topic that two groups read. */
export function compareDrafts(drafts: Draft[], { report }: Context): void {
  drafts.forEach(({ inputs: [input] }, index) => {
    for (const earlier of drafts.slice(0, index).filter(({ inputs }) => sameCluster(inputs[0], input))) {
      if (earlier.inputs[0].groupId === input.groupId)
        throw sharedGroup(earlier.inputs[0], input, 'is in another pipeline');
      if (earlier.carried !== drafts[index]!.carried) continue;
      const twice = topicInBoth(drafts[index]!, earlier) ?? topicInBoth(earlier, drafts[index]!);
      if (!twice) continue;
      const message = `${twice} is also read by group ${earlier.inputs[0].groupId}, so each record reaches the outputs twice: keep it in one manifest.`;
      report.add(input.options.place('topics'), finding('TopicReadTwice', 'warning', message));
    }
  });
}

export const reads = ({ inputs }: Draft, topic: string) => inputs.some((input) => input.reads(topic));

const topicInBoth = (a: Draft, b: Draft) => a.spec.topics.find(({ name }) => name && reads(b, name))?.name;
