import type { FindingCode } from '../../core/model/codes.js';
import { finding } from '../../core/model/findings.js';
import type { Destination } from './canal-files.js';
import type { Report } from './source.js';

const MIB = 1024 * 1024;

interface Check {
  code: FindingCode;
  /** The file that holds the key: with no such file at hand, its value is unknown rather than the default. */
  file: 'server' | 'instance';
  key: string;
  /** What Canal uses where the key is missing. */
  fallback: string;
  unsafe(value: string, destination: Destination): boolean;
  harm: string;
}

const is = (expected: string) => (value: string) => value.toLowerCase() === expected;
const check = (code: FindingCode, [key, fallback]: [string, string], unsafe: Check['unsafe'], harm: string): Check => ({
  code,
  file: 'server',
  key,
  fallback,
  unsafe,
  harm,
});

const CHECKS: Check[] = [
  check(
    'CanalRequestLimit',
    ['kafka.max.request.size', String(MIB)],
    (value) => Number(value) < 10 * MIB,
    "one larger row stops all rows, since Canal retries it for ever while Kafka shows no lag. maxMessageSize sets this and the topic's limit together",
  ),
  check(
    'CanalRequestLimit',
    ['kafka.buffer.memory', String(32 * MIB)],
    (value, destination) => Number(value) < Number(destination.peek('kafka.max.request.size')),
    'it is below kafka.max.request.size, so a row between the two stops all rows: raise it',
  ),
  check(
    'CanalMayLoseRows',
    ['kafka.acks', '1'],
    (value) => /^[01]$/.test(value),
    'rows are lost when a broker fails: use all',
  ),
  check('CanalRepeatsRows', ['kafka.retries', '0'], is('0'), 'each failed send repeats the whole batch: raise it'),
  check(
    'CanalMayLoseRows',
    ['canal.auto.reset.latest.pos.mode', 'false'],
    is('true'),
    'Canal skips to the end when its binlog has been purged: use false',
  ),
  check(
    'CanalMayLoseRows',
    ['canal.instance.global.spring.xml', ''],
    (value) => value.includes('memory-instance'),
    'the position is kept in memory, so each restart skips rows: use file-instance.xml',
  ),
  check(
    'CanalMayLoseRows',
    ['canal.file.data.dir', '../conf'],
    (value) => !value.startsWith('/'),
    "the position is stored among Canal's own files, and goes with its container: point it at a volume",
  ),
  check(
    'CanalReloadBroken',
    ['canal.auto.scan', 'true'],
    is('true'),
    'a reload keeps the old routing: use false, and restart Canal after an edit',
  ),
  ...['dml', 'dcl'].map((kind) =>
    check(
      'CanalSendsStatements',
      [`canal.instance.filter.query.${kind}`, 'false'],
      is('false'),
      `the text of ${kind === 'dml' ? 'statements on any table' : 'GRANT and other account statements'} bypasses the table filter: use true`,
    ),
  ),
  check(
    'CanalRepeatsRows',
    ['canal.instance.filter.transaction.entry', 'false'],
    is('true'),
    'the stored position trails by 5 s, which a restart sends again: use false',
  ),
  check(
    'CanalMayMisreadRows',
    ['canal.instance.binlog.format', 'ROW,STATEMENT,MIXED'],
    (value) => value.toUpperCase() !== 'ROW',
    'Canal accepts a binlog that holds no rows: use ROW',
  ),
  check(
    'CanalMayMisreadRows',
    ['canal.instance.binlog.image', 'FULL,MINIMAL,NOBLOB'],
    (value) => value.toUpperCase() !== 'FULL',
    'Canal accepts rows with columns missing: use FULL',
  ),
  check(
    'CanalMayMisreadRows',
    ['canal.instance.tsdb.enable', 'false'],
    is('false'),
    'with no schema history, a replay puts values under the wrong columns: use true',
  ),
  check(
    'CanalAdminOpen',
    ['canal.admin.port', ''],
    (value, destination) => value !== '' && !destination.peek('canal.admin.passwd'),
    'anyone who reaches that port controls Canal, as it has no password: remove the key',
  ),
  {
    ...check(
      'CanalMayLoseRows',
      ['canal.instance.master.journal.name', ''],
      (value, destination) =>
        !value && !['timestamp', 'gtid'].some((pin) => destination.peek(`canal.instance.master.${pin}`)),
      "if its meta.dat is lost, Canal silently skips to the binlog's end: pin a file and position",
    ),
    file: 'instance',
  },
  {
    ...check(
      'CanalUsesOnePartition',
      ['canal.mq.partitionsNum', '1'],
      (value, destination) => Number(value) > 1 && !destination.peek('canal.mq.partitionHash'),
      'Canal ignores it without canal.mq.partitionHash, and writes one partition',
    ),
    file: 'instance',
  },
];

/** Reports the settings, shipped defaults among them, under which Canal stalls, loses, leaks or misreads rows. */
export function reviewDestination(destination: Destination, report: Report): void {
  for (const { code, file, key, fallback, unsafe, harm } of CHECKS) {
    const given = destination.peek(key);
    if ((given === undefined && !destination[file]) || !unsafe(given ?? fallback, destination)) continue;
    destination.take(key);
    const state = given ?? (fallback ? `${fallback} by default` : 'not set');
    report.add(destination.place(key), finding(code, 'warning', `${key} is ${state}: ${harm}.`));
  }
}
