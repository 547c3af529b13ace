import { z } from 'zod';
import { settingValue } from './fields.js';

const NUMBER: Rule = [/^[0-9]{1,10}$/, 'a whole number such as 5'];
type Rule = [valid: RegExp, expected: string];

const numbers = (prefix: string, ...keys: string[]) => keys.map((key): [string, Rule] => [prefix + key, NUMBER]);

/** Canal ignores a key that it does not know, and many that it knows lose rows, so only these are passed on. */
const ALLOWED = new Map<string, Rule>([
  ...numbers('kafka.', 'batch.size', 'linger.ms', 'buffer.memory', 'retries', 'retry.backoff.ms', 'max.block.ms'),
  ...numbers('kafka.', 'request.timeout.ms', 'delivery.timeout.ms', 'metadata.max.age.ms', 'connections.max.idle.ms'),
  ...numbers('kafka.', 'send.buffer.bytes', 'receive.buffer.bytes', 'reconnect.backoff.ms', 'reconnect.backoff.max.ms'),
  ['kafka.compression.type', [/^(none|gzip|snappy|lz4|zstd)$/, 'none, gzip, snappy, lz4 or zstd']],
  ['kafka.client.id', [/^[\w.-]{1,200}$/, 'a name such as canal']],
  ...numbers('canal.mq.', 'canalBatchSize', 'canalGetTimeout', 'build.thread.size', 'send.thread.size'),
  ...numbers('canal.instance.', 'memory.buffer.size', 'memory.buffer.memunit', 'transaction.size', 'mysql.slaveId'),
  ...numbers('canal.instance.', 'parser.parallelThreadSize', 'parser.parallelBufferSize'),
  ...numbers('canal.instance.', 'network.receiveBufferSize', 'network.sendBufferSize', 'network.soTimeout'),
  ...numbers('canal.instance.', 'tsdb.snapshot.interval', 'tsdb.snapshot.expire'),
  ['canal.instance.parser.parallel', [/^(true|false)$/, 'true or false']],
  ['canal.instance.filter.query.ddl', [/^(true|false)$/, 'true or false']],
  ['canal.instance.connectionCharset', [/^[\w-]{1,40}$/, 'a character set such as UTF-8']],
  [
    'canal.instance.master.sslMode',
    [/^(DISABLED|PREFERRED|REQUIRED|VERIFY_CA|VERIFY_IDENTITY)$/, 'a mode such as REQUIRED'],
  ],
]);

const REASONS: [RegExp, string][] = [
  [/^kafka\.max\.request\.size$/, 'it must agree with the topics and the consumers: set maxMessageSize instead'],
  [/^kafka\.(acks|max\.in\.flight|partitioner)/, 'rows could be lost or change order: remove it'],
  [/^kafka\.(bootstrap|security|sasl|ssl)\./, 'it comes from spec.kafka: set it there'],
  [/^canal\.auto\.reset\.|^canal\.instance\.filter\.(dml|rows|table\.error)/, 'rows would be skipped: remove it'],
  [/^canal\.instance\.(gtidon|master\.(journal|position|timestamp|gtid))/, 'the start is pinned: see canal.startFrom'],
  [/^canal\.mq\.(enableDynamic|dynamicTopic|partition|database\.hash)/, 'rows could change order: remove it'],
  [/^canal\.mq\.topic$|^canal\.instance\.filter\.(black\.)?(regex|field)$/, 'it comes from canal.tables: set it there'],
  [/^canal\.instance\.(db|master\.address)/, 'it comes from canal.mysql: set it there'],
  [/^canal\.admin\./, 'the admin port has no password: remove it'],
];

/** Why `canal.settings` cannot hold this key, or this value for it. */
export function refusedCanalSetting(key: string, value?: unknown): string | undefined {
  const rule = ALLOWED.get(key);
  if (rule) {
    if (value === undefined) return undefined;
    if (!rule[0].test(String(value))) return `must be ${rule[1]}`;
    const isSlots = /(memory\.buffer\.size|parallelBufferSize)$/.test(key);
    return isSlots && !Number.isInteger(Math.log2(Number(value))) ? 'must be a power of 2, such as 16384' : undefined;
  }
  const reason = REASONS.find(([pattern]) => pattern.test(key))?.[1];
  if (reason) return `cannot be set, since ${reason}`;
  const meant = [`kafka.${key}`, `canal.${key}`].find((full) => ALLOWED.has(full));
  return meant
    ? `must be written in full, as ${meant}`
    : 'is not one of the tuning keys that are safe to set, such as kafka.linger.ms: remove it';
}

export const canalSettings = z.record(z.string().max(128), settingValue).superRefine((settings, context) => {
  for (const [key, value] of Object.entries(settings)) {
    const message = refusedCanalSetting(key, value);
    if (message) context.addIssue({ code: 'custom', path: [key], message });
  }
});
