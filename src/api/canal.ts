import { z } from 'zod';
import { canalSettings } from './canal-settings.js';
import { canalTables, canalText } from './canal-tables.js';
import { cel, hostAndPort, objectName, podTemplate, secretRef } from './fields.js';
import type { TopicRule } from './topics.js';
import { formatSize, parseTime, size } from './units.js';

const MI = 2 ** 20;
export const CANAL_DEFAULTS = {
  image: 'canal/canal-server:v1.1.8',
  heap: 1024 * MI,
  storage: 1024 * MI,
  maxMessageSize: 10 * MI,
};

const BINLOG_POSITION = /^([\w.-]+\.[0-9]+):([0-9]{1,15})$/;

/** Where Canal begins to read. With neither a file nor a time, that is the end of the binlog. */
export interface BinlogPosition {
  file?: string;
  offset?: number;
  time?: number;
}

export function parseStart(text: string): BinlogPosition | undefined {
  if (text === 'Latest') return {};
  const [, file, offset] = BINLOG_POSITION.exec(text) ?? [];
  // Canal takes an offset of 0 for none, and the first event lies at 4.
  if (file) return Number(offset) >= 4 ? { file, offset: Number(offset) } : undefined;
  const time = parseTime(text);
  return time !== undefined && time > 0 ? { time } : undefined;
}

const KIND = 'give mysql and tables to have Canal run, or external alone to watch one that runs elsewhere';
const START = 'must be Latest, a binlog position such as mysql-bin.000042:4, or a time such as 2027-01-02T00:00:00Z';
const RUN_FIELDS = ['mysql', 'tables', 'settings', 'image', 'heap', 'podTemplate', 'storage', 'startFrom'] as const;

export const canal = z
  .strictObject({
    mysql: z
      .strictObject({
        address: hostAndPort.describe('The server whose binlog is read, as host:port.'),
        username: canalText(128).describe('A user with SELECT, REPLICATION SLAVE and REPLICATION CLIENT.'),
        passwordSecretRef: secretRef('password').describe("That user's password."),
      })
      .optional()
      .describe('The database.'),
    tables: canalTables.optional().describe('The tables to follow, and their topics.'),
    settings: canalSettings.optional().describe('Tuning keys of canal.properties, such as kafka.linger.ms.'),
    image: z.string().min(1).max(512).optional().describe(`Default: ${CANAL_DEFAULTS.image}.`),
    heap: size
      .refine((bytes) => bytes >= 256 * MI, 'must be at least 256Mi')
      .optional()
      .describe(`Canal's Java heap, which bounds maxMessageSize. Default: ${formatSize(CANAL_DEFAULTS.heap)}.`),
    podTemplate: podTemplate.optional(),
    storage: z
      .strictObject({
        className: objectName.optional().describe("Default: the cluster's."),
        size: size
          .refine((bytes) => bytes >= MI, 'must be a size such as 1Gi')
          .optional()
          .describe(`Default: ${formatSize(CANAL_DEFAULTS.storage)}.`),
      })
      .optional()
      .describe('The volume for the cursor and the schema history, as it is created. It outlives the pipeline.'),
    startFrom: z
      .string({ error: START })
      .max(300)
      .refine((text) => parseStart(text) !== undefined, START)
      .optional()
      .describe('Where to begin with no stored position: Latest, file:offset or a time. A value is used once.'),
    external: z
      .strictObject({
        metricsUrl: z
          .string()
          .max(512)
          .regex(
            /^https?:\/\/([a-zA-Z0-9._-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?(\/[a-zA-Z0-9._~/-]*)?$/,
            'must be a URL with no password in it, such as http://canal:11112/metrics',
          )
          .describe('Its Prometheus endpoint.'),
        destination: z.string().min(1).max(253).describe('The instance, as in canal.destinations.'),
        podSelector: z
          .record(
            z.string().regex(/^[\w./-]{1,317}$/, 'must be a label such as app'),
            z.string().regex(/^[\w.-]{0,63}$/, 'must be a label value such as canal'),
          )
          .refine((labels) => Object.keys(labels).length > 0, 'must hold a label, such as app: canal')
          .optional()
          .describe("Labels of its pod in the pipeline's namespace, whose log explains a stall."),
      })
      .optional()
      .describe('A Canal that someone else runs. It is diagnosed and never changed.'),
  })
  .refine((spec) => (spec.external ? RUN_FIELDS.every((key) => !spec[key]) : spec.mysql && spec.tables), KIND)
  .meta(
    cel({
      rule: 'has(self.external) ? !has(self.mysql) && !has(self.tables) : has(self.mysql) && has(self.tables)',
      message: KIND,
    }),
  );
export type CanalSpec = z.output<typeof canal>;

/** A Canal that the operator runs. */
export type OwnCanal = CanalSpec & Required<Pick<CanalSpec, 'mysql' | 'tables'>>;

interface Surroundings {
  canal?: CanalSpec;
  maxMessageSize?: number;
  topics: TopicRule[];
  logstash: { codec: string };
  elasticsearch?: unknown;
}

export const ownCanalOf = ({ canal }: Pick<Surroundings, 'canal'>) =>
  canal?.mysql && canal.tables ? (canal as OwnCanal) : undefined;

export const canalTopicsOf = ({ canal }: Pick<Surroundings, 'canal'>) => [
  ...new Set(canal?.tables?.map(({ topic }) => topic)),
];

export const withCanalDefaults = <T extends Surroundings>(spec: T): T =>
  ownCanalOf(spec) ? { ...spec, maxMessageSize: spec.maxMessageSize ?? CANAL_DEFAULTS.maxMessageSize } : spec;

/** The producer's buffer, which is a hard limit on one record too. */
export const bufferMemoryOf = (spec: CanalSpec, maxMessageSize: number) =>
  Number(spec.settings?.['kafka.buffer.memory'] ?? Math.max(32 * MI, 2 * maxMessageSize));

/** A record is held at once as event, entry, message, text and bytes, several of them at two bytes a character. */
const COPIES = 12;

export function heapNeeded(spec: CanalSpec, maxMessageSize: number): number {
  const setting = (key: string, usual: number) => Number(spec.settings?.[`canal.instance.memory.${key}`] ?? usual);
  const store = setting('buffer.size', 16_384) * setting('buffer.memunit', 1024);
  const bytes = 64 * MI + store + bufferMemoryOf(spec, maxMessageSize) + COPIES * maxMessageSize;
  return Math.ceil(bytes / (64 * MI)) * 64 * MI;
}

/** Checks what must agree between `canal` and the rest of the spec. */
export function checkCanal(spec: Surroundings, context: z.RefinementCtx): void {
  const refuse = (path: PropertyKey[], message: string) => context.addIssue({ code: 'custom', path, message });
  const own = ownCanalOf(spec);
  const hasRows = own !== undefined || spec.topics.some(({ format }) => format);
  const { codec } = spec.logstash;
  if (hasRows && spec.elasticsearch && (!/^\s*(json|plain)\s*(\{|$)/.test(codec) || /\btarget\b/.test(codec)))
    refuse(['logstash', 'codec'], "must be json or plain, with no target, for Canal's rows to be read");

  const ours = new Set(canalTopicsOf(spec));
  spec.topics.forEach(({ name = '', ordering, format, config }, index) => {
    if (ours.has(name) && ordering !== 'Key')
      refuse(['topics', index, 'ordering'], `must be Key, since Canal writes rows to ${name}`);
    if ((ours.has(name) || format) && config?.['cleanup.policy']?.includes('compact'))
      refuse(
        ['topics', index, 'config', 'cleanup.policy'],
        "must be delete: Canal's records have no key to compact by",
      );
  });

  const largest = spec.maxMessageSize ?? CANAL_DEFAULTS.maxMessageSize;
  // A size that did not parse has its own message.
  if (!own || typeof largest !== 'number') return;
  const [heap, needed] = [own.heap ?? CANAL_DEFAULTS.heap, heapNeeded(own, largest)];
  if (needed > heap)
    refuse(
      ['maxMessageSize'],
      `${formatSize(largest)} with Canal's buffers needs a heap of ${formatSize(needed)}, and Canal has ${formatSize(heap)}: raise canal.heap, or lower this`,
    );
  if (bufferMemoryOf(own, largest) < largest)
    refuse(['canal', 'settings', 'kafka.buffer.memory'], `must be at least maxMessageSize, ${largest}`);
}
