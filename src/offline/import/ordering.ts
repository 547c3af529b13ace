import type { Leaf } from './config.js';
import type { KafkaInput } from './kafka-input.js';
import type { Place, Setting } from './source.js';

/** Something in the files that suggests that records must stay in order. */
export interface OrderSign {
  what: string;
  place: Place;
}

const STATEFUL = new Set(['aggregate', 'elapsed', 'multiline']);
const CHANGE_LOG = /canal|binlog|debezium|maxwell|(^|[^a-z])cdc([^a-z]|$)/i;

/** A reference to a field of Canal's flat message. */
const readsFlatMessage = ({ scalar, key }: Leaf) =>
  /\b(pkNames|isDdl|mysqlType|sqlType)\b|\[(data|old)\]\[0\]/.test(`${key?.name} ${scalar.text}`);

export function signInLeaf(leaf: Leaf): string | undefined {
  const { plugin, option, scalar } = leaf;
  if (option?.name === 'document_id') return 'document_id lets a later record overwrite an earlier one';
  if (option?.name === 'action' && !/^(index|create)$/.test(scalar.text) && /search$/.test(plugin!.name))
    return 'this action changes existing documents';
  if (option?.name === 'message_key') return 'records are sent on by key';
  if (plugin && STATEFUL.has(plugin.name)) return `${plugin.name} joins events as they arrive`;
  return readsFlatMessage(leaf) ? "this reads Canal's row changes" : undefined;
}

export function signInSettings(settings: Map<string, Setting>): OrderSign | undefined {
  const [workers, ordered] = [settings.get('pipeline.workers'), settings.get('pipeline.ordered')];
  if (ordered?.value === 'true') return { what: 'pipeline.ordered is true', place: ordered.place };
  if (workers?.value === '1') return { what: 'one worker keeps events in order', place: workers.place };
  return undefined;
}

export function signInInput({ options, groupId, topics }: KafkaInput): OrderSign | undefined {
  const name = [groupId, ...topics.flatMap(Object.values)].find((text) => CHANGE_LOG.test(text));
  return name && { what: `the name ${name} suggests database changes`, place: options.place() };
}
