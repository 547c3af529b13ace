import type { NewTopic } from '../../core/model/writes.js';
import { batched } from './batch.js';
import type { Brokers } from './brokers.js';
import { CODE, failure, KafkaError, onTopic, retrying, TopicsError, type Attempt } from './errors.js';
import { CreatePartitions, CreateTopics, IncrementalAlterConfigs, RESOURCE, type Api } from './messages.js';
import type { MetadataReader } from './metadata.js';

/** Gives the reason why this caller may not write now, if there is one. */
export type WriteGuard = () => KafkaError | undefined;

export interface Growth {
  name: string;
  partitions: number;
}
export interface Settings {
  name: string;
  config: Record<string, string>;
}
type Change = { name: string } & Partial<Growth & Settings>;

interface Job<T> {
  topic: T;
  guard: WriteGuard;
  /** It counts as failed until Kafka says otherwise. */
  outcome: Error | 'done';
}

interface Kind<T, Q> {
  api: Api<Q, { throttle: number; results: { name: string; error: number; text: string }[] }>;
  request(topics: T[]): Q;
  attempt(topic: T): Attempt;
}

/** The controller refuses a request that makes over 10,000 records: one for each topic, partition and setting. */
const RECORDS_PER_REQUEST = 2000;
const recordsOf = ({ partitions = 0, config = {} }: Change) => 1 + partitions + Object.keys(config).length;
const entriesOf = (config: Record<string, string>) => Object.entries(config).map(([key, value]) => ({ key, value }));
const SET = 0;

/** Sends the changes to topics of concurrent callers together. Each caller hears only of its own. */
export class TopicChanges {
  readonly create = this.sender({
    api: CreateTopics,
    attempt: ({ name }: NewTopic) => onTopic('create', name, 'Create'),
    request: (topics) => ({
      topics: topics.map(({ name, partitions, replicationFactor = -1, config }) => ({
        name,
        partitions,
        replicationFactor,
        placement: [],
        configs: entriesOf(config),
      })),
      timeout: 2 * this.brokers.deadline,
      validateOnly: false,
    }),
  });

  readonly grow = this.sender({
    api: CreatePartitions,
    attempt: ({ name }: Growth) => onTopic('add partitions to', name, 'Alter'),
    request: (topics) => ({
      topics: topics.map(({ name, partitions }) => ({ name, partitions, placement: null })),
      timeout: 2 * this.brokers.deadline,
      validateOnly: false,
    }),
  });

  readonly configure = this.sender({
    api: IncrementalAlterConfigs,
    attempt: ({ name }: Settings) => onTopic('change the settings of', name, 'AlterConfigs'),
    request: (topics) => ({
      resources: topics.map(({ name, config }) => ({
        type: RESOURCE.topic,
        name,
        configs: entriesOf(config).map((entry) => ({ ...entry, operation: SET })),
      })),
      validateOnly: false,
    }),
  });

  constructor(
    private readonly brokers: Brokers,
    private readonly metadata: MetadataReader,
  ) {}

  private sender<T extends Change, Q>(kind: Kind<T, Q>) {
    const send = batched(async (lists: Job<T>[][]) => {
      const { brokers, controller } = await retrying(this.brokers.deadline, () => this.metadata.layout());
      const address = brokers.get(controller);
      if (!address) throw new KafkaError('Unreachable', 'The Kafka cluster has no controller now');
      for (const jobs of intoRequests(lists.flat())) await this.send(address, kind, jobs);
    });
    return async (topics: T[], guard: WriteGuard): Promise<void> => {
      const unanswered = new KafkaError('Unreachable', 'Kafka did not say whether it made a change');
      const jobs = topics.map((topic): Job<T> => ({ topic, guard, outcome: unanswered }));
      await send(jobs);
      throwFailures(jobs.map(({ topic, outcome }) => [topic.name, outcome]));
    };
  }

  private async send<T extends Change, Q>(address: string, kind: Kind<T, Q>, jobs: Job<T>[]): Promise<void> {
    const unsettled = new Map(jobs.map((job) => [job.topic.name, job]));
    const body = () => {
      for (const job of jobs) {
        const refusal = job.guard();
        if (!refusal) continue;
        job.outcome = refusal;
        unsettled.delete(job.topic.name);
      }
      if (unsettled.size === 0) throw jobs[0]!.outcome;
      return kind.request([...unsettled.values()].map(({ topic }) => topic));
    };
    try {
      for (const { name, error, text } of (await this.brokers.link(address, 'write').send(kind.api, body)).results) {
        const job = unsettled.get(name);
        if (job) job.outcome = error ? refusalOf(error, text, job.topic, kind.attempt(job.topic)) : 'done';
      }
    } catch (error) {
      for (const job of unsettled.values()) job.outcome = error as Error;
    }
  }
}

/** Each topic of a write succeeds or fails by itself. */
export function throwFailures(outcomes: [topic: string, outcome: unknown][]): void {
  const failed = new Map<string, KafkaError>();
  for (const [topic, outcome] of outcomes) {
    if (outcome instanceof KafkaError) failed.set(topic, outcome);
    else if (outcome instanceof Error) throw outcome;
  }
  if (failed.size > 0) throw new TopicsError(failed);
}

/** Splits by size, and where a name comes again: Kafka would refuse both. */
function intoRequests<T extends Change>(jobs: Job<T>[]): Job<T>[][] {
  const requests: { jobs: Map<string, Job<T>>; records: number }[] = [];
  for (const job of jobs) {
    const records = recordsOf(job.topic);
    let request = requests.find((r) => !r.jobs.has(job.topic.name) && r.records + records <= RECORDS_PER_REQUEST);
    if (!request) requests.push((request = { jobs: new Map(), records: 0 }));
    request.jobs.set(job.topic.name, job);
    request.records += records;
  }
  return requests.map((request) => [...request.jobs.values()]);
}

/** The broker's text is never repeated. It only tells which of our own keys to name. */
function refusalOf(code: number, text: string, { config = {} }: Change, attempt: Attempt): KafkaError {
  const error = failure(code, attempt);
  const words = new Set(text.split(/[^a-z0-9.]+/).map((word) => word.replace(/\.$/, '')));
  const keys = Object.keys(config).filter((key) => words.has(key));
  if (keys.length === 0 || code === CODE.topicExists) return error;
  return new KafkaError(error.reason, `${error.message}; it objects to ${keys.join(', ')}`);
}
