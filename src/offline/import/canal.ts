import type { z } from 'zod';
import { refusedCanalSetting } from '../../api/canal-settings.js';
import { canal, CANAL_DEFAULTS, heapNeeded } from '../../api/canal.js';
import { formatSize } from '../../api/units.js';
import { finding, listOf } from '../../core/model/findings.js';
import type { Destination } from './canal-files.js';
import { KEYS, type Obstacle, tablesOf, topicsOf } from './canal-tables.js';
import { checkReachable } from './connection.js';
import type { Context } from './context.js';
import { type Draft, reads } from './drafts.js';
import { plainValue } from './settings.js';

type Canal = z.input<typeof canal>;

const ADDRESS = 'canal.instance.master.address';
const PASSWORD = 'canal.instance.dbPassword';

/** Settings under which our Canal would send other records than theirs does. */
const DIFFERENT: [key: string, value: RegExp, why: string][] = [
  ['canal.mq.flatMessage', /^false$/i, 'asks for protobuf messages'],
  ['canal.instance.filter.field', /./, 'lists the columns to send, and canal.tables can only list those to leave out'],
  ['canal.instance.filter.rows', /^true$/i, 'leaves rows out'],
  ['canal.instance.filter.dml.insert', /^true$/i, 'leaves inserts out'],
  ['canal.instance.filter.dml.update', /^true$/i, 'leaves updates out'],
  ['canal.instance.filter.dml.delete', /^true$/i, 'leaves deletes out'],
  ['canal.instance.enableDruid', /^true$/i, 'encrypts the password'],
  ['canal.instance.standby.address', /./, 'fails over to a second server'],
];

/** Tuning keys as Canal ships them, which need no line in a manifest. */
const SHIPPED = new Map(
  Object.entries({
    'kafka.batch.size': 16384,
    'kafka.linger.ms': 1,
    'kafka.buffer.memory': 33554432,
    'kafka.compression.type': 'none',
    'canal.mq.canalBatchSize': 50,
    'canal.mq.canalGetTimeout': 100,
    'canal.mq.send.thread.size': 30,
    'canal.mq.build.thread.size': 8,
    'canal.instance.memory.buffer.size': 16384,
    'canal.instance.memory.buffer.memunit': 1024,
    'canal.instance.transaction.size': 1024,
    'canal.instance.parser.parallel': true,
    'canal.instance.parser.parallelBufferSize': 256,
    'canal.instance.network.receiveBufferSize': 16384,
    'canal.instance.network.sendBufferSize': 16384,
    'canal.instance.network.soTimeout': 30,
    'canal.instance.tsdb.snapshot.interval': 24,
    'canal.instance.tsdb.snapshot.expire': 360,
    'canal.instance.filter.query.ddl': false,
    'canal.instance.connectionCharset': 'UTF-8',
  }),
);

/** Gives each Canal to the pipeline that reads its topics, and keeps those topics in order. */
export function attachCanal(destinations: Destination[], drafts: Draft[], context: Context): void {
  for (const destination of destinations) {
    const { named, complete } = topicsOf(destination);
    const readers = drafts.filter((draft) => named.some((topic) => reads(draft, topic)));
    const place = destination.place(KEYS.topic);
    // Where the files do not say which topics hold rows, any of them may.
    for (const draft of complete && readers.length > 0 ? readers : drafts) {
      draft.orderSign ??= { what: "Canal's row changes must arrive in order", place };
    }
    const owner = (readers.length > 0 ? readers : drafts).find(({ spec }) => !spec.canal);
    const mode = destination.take('canal.serverMode') ?? 'kafka';
    if (mode.toLowerCase() !== 'kafka') {
      context.report.notCarried(destination.place('canal.serverMode'), 'This Canal', `it serves ${mode}, not kafka`);
    } else if (!owner) {
      context.report.notCarried(
        place,
        `Destination ${destination.name}`,
        'a SyncPipeline has one Canal, so keep this one running',
      );
    } else {
      const obstacle = adopt(destination, owner, context);
      if (obstacle) owner.spec.canal = watch(destination, obstacle, context);
    }
  }
}

/** Has the operator run this Canal, unless it would then send something else. */
function adopt(destination: Destination, draft: Draft, context: Context): Obstacle | undefined {
  const [address, username] = [destination.peek(ADDRESS), destination.peek('canal.instance.dbUsername')];
  if (!address || !username) return { key: ADDRESS, why: 'or the user is missing: give instance.properties too' };
  const different = DIFFERENT.find(([key, value]) => value.test(destination.peek(key) ?? ''));
  if (different) return { key: different[0], why: different[2] };
  const tables = tablesOf(destination);
  if (!Array.isArray(tables)) return tables;
  const unread = [...new Set(tables.map(({ topic }) => topic))].filter((topic) => !reads(draft, topic));
  if (unread.length > 0) {
    return {
      key: KEYS.topic,
      why: `sends rows to ${listOf(unread)}, which group ${draft.spec.logstash.groupId} does not read`,
    };
  }
  const trial = canal.safeParse({ mysql: { address, username, passwordSecretRef: { name: 'trial' } }, tables });
  const [issue] = trial.error?.issues ?? [];
  if (issue) return { key: ADDRESS, why: `cannot be used, as canal.${issue.path.join('.')} ${issue.message}` };

  const { secrets, report } = context;
  [ADDRESS, 'canal.instance.dbUsername', ...Object.values(KEYS)].forEach((key) => destination.take(key));
  checkReachable([address], 'canal.mysql.address', destination.place(ADDRESS), context);
  const password = destination.take(PASSWORD) ?? '';
  const passwordSecretRef = secrets.ref('mysql-password', password, 'the MySQL password', destination.place(PASSWORD));
  const largest = Math.max(Number(destination.peek('kafka.max.request.size')) || 0, CANAL_DEFAULTS.maxMessageSize);
  const settings = settingsOf(destination, largest);
  const heap = heapNeeded({ settings }, largest);
  if (largest > CANAL_DEFAULTS.maxMessageSize) draft.spec.maxMessageSize = formatSize(largest);
  draft.spec.canal = {
    mysql: { address, username, passwordSecretRef },
    tables,
    settings,
    heap: heap > CANAL_DEFAULTS.heap ? formatSize(heap) : undefined,
  };
  const message =
    'In Apply mode the operator runs its own Canal, which spreads rows over partitions by primary key. Before that, ' +
    'stop this one, let Logstash catch up, and set canal.startFrom to the journalName:position in its meta.dat.';
  report.add(destination.place(ADDRESS), finding('CanalTakeover', 'warning', message));
  destination.take('kafka.max.request.size');
  listUnused(destination, context);
  return undefined;
}

function settingsOf(destination: Destination, largest: number): Canal['settings'] {
  const carried = destination.unused().flatMap(({ key, value }) => {
    // Two servers with one id would throw each other off MySQL, and the buffer must hold the largest record.
    const unfit = key.endsWith('slaveId') || (key === 'kafka.buffer.memory' && Number(value) < largest);
    if (unfit || refusedCanalSetting(key, value) || destination.peek(key) !== value) return [];
    destination.take(key);
    return SHIPPED.get(key) === plainValue(value) ? [] : [[key, plainValue(value)] as const];
  });
  return carried.length > 0 ? Object.fromEntries(carried) : undefined;
}

function listUnused(destination: Destination, { report }: Context): void {
  const unused = destination.unused();
  for (const file of new Set(unused.map(({ place }) => place.file))) {
    const entries = unused.filter(({ place }) => place.file === file);
    const keys = entries.map(({ key }) => key).join(', ');
    report.notCarried(
      entries[0]!.place,
      'The rest of this file',
      `the operator writes Canal's files itself, and takes Kafka from spec.kafka (${keys})`,
      'info',
    );
  }
}

function watch(destination: Destination, { key, why }: Obstacle, { report }: Context): Canal {
  const port = /^\d{1,5}$/.exec(destination.peek('canal.metrics.pull.port') ?? '')?.[0] ?? 11112;
  const message =
    `${key} ${why}. So this Canal and all its settings stay yours, and the operator only watches it: ` +
    'put its host in canal.external.metricsUrl.';
  report.add(destination.place(key), finding('CanalStaysExternal', 'warning', message));
  return { external: { metricsUrl: `http://canal:${port}/metrics`, destination: destination.name } };
}
