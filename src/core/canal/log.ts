import type { BinlogPosition } from '../../api/canal.js';

/** The first line of every start of our pod. */
export const START_LINE = 'syncpipeline: starting Canal';

export type SendFault =
  | { reason: 'RecordTooLarge'; bytes: number; limit: 'max.request.size' | 'buffer.memory' }
  | { reason: 'RecordTooLargeForBroker' | 'KafkaRefused' | 'KafkaUnreachable' };

const READ_FAULTS = [
  ['LoginRefused', /Access denied|errorNumber=(1045|1130|1142|1227)|command denied|When doing Client Authentication/i],
  ['BinlogPurged', /errno = 1236/],
  ['StartNotFound', /can't find start position|can't found begin\/commit position/],
  ['BinlogSettings', /Unsupported Binlog(Format|Image)|command : '?show master status'? has an error/],
  ['SchemaMismatch', /column size is not match|unmatch column metadata/],
  [
    'MysqlUnreachable',
    /ConnectException|UnknownHost|UnresolvedAddress|NoRouteToHost|SocketTimeout|connect \S+ failure/,
  ],
] as const;
export type ReadFault = (typeof READ_FAULTS)[number][0];

/** What Canal's log says. It may quote rows, so only fixed words and numbers are taken from it. */
export interface CanalLog {
  /** The newest position of which the log proves that Canal has nothing before it left to send. */
  position?: BinlogPosition;
  /** The last failure to send, or to read, that no success has followed. */
  send?: SendFault;
  read?: ReadFault;
}

const STAMP = String.raw`^\d{4}-\d\d-\d\d [\d:.,]+ \[[^\]]*\] `;
const ENTRY = new RegExp(`(?=${STAMP}|^${START_LINE}$)`, 'm');
const HEAD = new RegExp(String.raw`${STAMP}(\w+) +\S*?(\w+) - `);
const CURSOR = /^clientId:\d+ cursor:\[([\w.-]+),(\d+),(\d+|null),/;
const FOUND =
  /^---> find start position successfully, EntryPosition\[included=\w+,journalName=([\w.-]+),position=(\d+),.*timestamp=(\d+|<null>)/;

function positionOf(pattern: RegExp, text: string): BinlogPosition | undefined {
  const [, file, offset, time] = pattern.exec(text) ?? [];
  return file ? { file, offset: Number(offset), ...(Number(time) > 0 && { time: Number(time) }) } : undefined;
}

function sendFaultOf(text: string): SendFault | undefined {
  const [, bytes, rest = ''] =
    /The message is (\d{1,12}) bytes when serialized which is larger than (.*)/.exec(text) ?? [];
  const limit = rest.includes('total memory buffer') ? 'buffer.memory' : 'max.request.size';
  if (bytes) return { reason: 'RecordTooLarge', bytes: Number(bytes), limit };
  if (/larger than the (max message size|configured segment size)/.test(text))
    return { reason: 'RecordTooLargeForBroker' };
  if (/Auth(oriz|entic)ationException|InvalidRecord|CorruptRecord/.test(text)) return { reason: 'KafkaRefused' };
  return /TimeoutException|NetworkException|NotLeader/.test(text) ? { reason: 'KafkaUnreachable' } : undefined;
}

/** Reads any stretch of the log. */
export function parseLog(text: string): CanalLog {
  const log: CanalLog = {};
  // After a reconnect Canal resumes where it had parsed to, not where it had sent to. Only a first start proves a
  // position: one that follows our own first line, or that says that there was nothing to resume.
  let isFirstStart = false;
  for (const entry of text.split(ENTRY)) {
    if (entry.startsWith(START_LINE)) isFirstStart = true;
    const [head, level, logger] = HEAD.exec(entry) ?? [];
    if (!head) continue;
    const message = entry.slice(head.length);
    const [cursor, found] = [positionOf(CURSOR, message), positionOf(FOUND, message)];
    if (cursor) {
      log.position = cursor;
      log.send = undefined;
    } else if (found) {
      if (isFirstStart) log.position ??= found;
      isFirstStart = false;
      log.read = undefined;
    } else if (message.startsWith('prepare to find start position just show master status')) isFirstStart = true;
    else if (level !== 'ERROR') continue;
    else if (logger === 'CanalKafkaProducer') log.send = sendFaultOf(message);
    else log.read = READ_FAULTS.find(([, pattern]) => pattern.test(message))?.[0] ?? log.read;
  }
  return log;
}
