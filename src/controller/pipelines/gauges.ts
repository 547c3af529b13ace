import type { CanalStatus } from '../../api/canal-status.js';
import type { GroupStatus, Status } from '../../api/status.js';
import { rate } from '../../api/units.js';

/** A figure that is unknown has no sample: it is never shown as zero. */
type Sample = [labels: Record<string, string>, value: number | undefined];

export interface PipelineGauge {
  name: string;
  help: string;
  /** Beside `namespace` and `pipeline`. */
  labels: string[];
  /** It only rises, or starts again from zero. */
  counter?: true;
  samples(status: Status): Sample[];
}

/** Status gives rates as text, such as `16.7k/s` or `10k/s (assumed)`. */
const perSecond = (text?: string) => (text ? rate.safeParse(text.split(/[ ,]/)[0]).data : undefined);

const ofGroup = (name: string, help: string, read: (group: GroupStatus) => number | undefined): PipelineGauge => ({
  name: `group_${name}`,
  help,
  labels: ['group'],
  samples: ({ groups = [] }) => groups.map((group) => [{ group: group.name }, read(group)]),
});

const ofCanal = (name: string, help: string, read: (canal: CanalStatus) => number | undefined): PipelineGauge => ({
  name: `canal_${name}`,
  help,
  labels: [],
  samples: ({ canal }) => [[{}, canal && read(canal)]],
});

const ratio = (percent?: number) => (percent === undefined ? undefined : percent / 100);

export const PIPELINE_GAUGES: PipelineGauge[] = [
  {
    name: 'condition',
    help: "1 for each of a pipeline's conditions, with its present status and reason.",
    labels: ['type', 'status', 'reason'],
    samples: ({ conditions = [] }) => conditions.map(({ type, status, reason }) => [{ type, status, reason }, 1]),
  },
  {
    name: 'bottleneck',
    help: '1 for the stage that limits a pipeline now.',
    labels: ['stage', 'reason'],
    samples: ({ bottleneck }) =>
      bottleneck ? [[{ stage: bottleneck.stage, reason: bottleneck.reason ?? '' }, 1]] : [],
  },
  {
    name: 'finding',
    help: '1 for each finding code in the status.',
    labels: ['code', 'severity'],
    samples: ({ findings = [] }) => findings.map(({ code, severity }) => [{ code, severity }, 1]),
  },
  {
    name: 'pending_steps',
    help: 'Steps that wait for something.',
    labels: [],
    samples: ({ pending = [] }) => [[{}, pending.length]],
  },
  {
    name: 'lost_records_total',
    help: 'Records lost since the last acknowledgement.',
    labels: [],
    counter: true,
    samples: ({ summary }) => [[{}, summary?.lost]],
  },
  {
    name: 'rejected_documents',
    help: 'Refused documents that are kept, while there are any.',
    labels: ['store'],
    samples: ({ rejected }) => [
      [{ store: 'rejected_index' }, rejected?.kept],
      [{ store: 'failure_store' }, rejected?.failureStore],
    ],
  },
  ofGroup('lag_records', 'Unread records.', (group) => group.lag),
  ofGroup('lag_seconds', 'The age of the oldest unread record.', (group) => group.lagSeconds),
  ofGroup('drain_seconds', 'Time until the lag is gone, while it falls.', (group) => group.drainSeconds),
  ofGroup('produced_per_second', 'Records arriving.', (group) => perSecond(group.produceRate)),
  ofGroup('consumed_per_second', 'Records committed.', (group) => perSecond(group.consumeRate)),
  ofGroup('indexed_per_second', 'Documents that Elasticsearch took.', (group) => perSecond(group.indexedRate)),
  ofGroup('rejected_per_second', 'Documents that Elasticsearch refused.', (group) => perSecond(group.rejectedRate)),
  ofGroup('dropped_per_second', 'Events that the filter dropped.', (group) => perSecond(group.droppedRate)),
  ofGroup('partitions', 'Partitions of the widest topic.', (group) => group.partitions),
  ofGroup('replicas', 'Logstash pods planned.', (group) => group.replicas),
  ofGroup('threads_per_pod', 'consumer_threads planned.', (group) => group.threadsPerPod),
  ofGroup('members', 'Members that Kafka shows.', (group) => group.members),
  ofCanal('delay_seconds', 'How far Canal is behind MySQL.', (canal) => canal.delaySeconds),
  ofCanal('transactions_per_second', 'Transactions read from the binlog.', (canal) => canal.transactionsPerSecond),
  ofCanal('put_rows_per_second', "Rows parsed into Canal's buffer.", (canal) => canal.putRowsPerSecond),
  ofCanal('get_rows_per_second', 'Rows taken to be sent, retries included.', (canal) => canal.getRowsPerSecond),
  ofCanal('ack_rows_per_second', 'Rows that Kafka acknowledged.', (canal) => canal.ackRowsPerSecond),
  ofCanal('dump_blocking_ratio', 'Time that reading waited for the parser.', (canal) =>
    ratio(canal.dumpBlockingPercent),
  ),
  ofCanal('sink_blocking_ratio', 'Time that the parser waited for Kafka.', (canal) => ratio(canal.sinkBlockingPercent)),
];
