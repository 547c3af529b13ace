import type { BrokerState } from '../../core/model/observation.js';
import { batched, batchedByBroker, distinct, getOrAdd } from './batch.js';
import type { Brokers } from './brokers.js';
import { Cache } from './cache.js';
import { CODE, failure, onTopic, unknown } from './errors.js';
import { DescribeConfigs, RESOURCE } from './messages.js';
import type { Layout } from './metadata.js';

type Config = Record<string, string>;

const TOPIC_KEYS = [
  'retention.ms',
  'retention.bytes',
  'cleanup.policy',
  'max.message.bytes',
  'min.insync.replicas',
  'segment.bytes',
  'message.timestamp.type',
  'local.retention.ms',
  'local.retention.bytes',
];
const BROKER_KEYS = [
  'message.max.bytes',
  'socket.request.max.bytes',
  'default.replication.factor',
  'log.retention.ms',
  'log.retention.minutes',
  'log.retention.hours',
  'log.retention.bytes',
  'replica.fetch.max.bytes',
];

const valuesOf = (configs: { key: string; value: string | null }[]): Config =>
  Object.fromEntries(configs.flatMap(({ key, value }) => (value === null ? [] : [[key, value]])));

/** Reads effective settings, and keeps them for `maxAge`. */
export class ConfigReader {
  readonly topics: Cache<{ more: string[]; config: Config }>;
  readonly broker: Cache<Config | undefined>;

  private readonly describeTopics = batched(async (wanted: { name: string; more: string[] }[]) => {
    const keys = new Map<string, string[]>();
    for (const { name, more } of wanted) keys.set(name, distinct([...(keys.get(name) ?? TOPIC_KEYS), ...more]));
    const resources = [...keys].map(([name, keys]) => ({ type: RESOURCE.topic, name, keys }));
    const { results } = await this.brokers.ask(DescribeConfigs, { resources, synonyms: false });
    // Most topics have the same settings, and can share one object.
    const shared = new Map<string, Config>();
    return new Map(
      results.map(({ name, error, configs }) => {
        const values = valuesOf(configs);
        return [name, { error, config: getOrAdd(shared, JSON.stringify(values), () => Object.freeze(values)) }];
      }),
    );
  });

  private readonly describeBroker = batchedByBroker(async (address, [id]: number[]) => {
    const resources = [{ type: RESOURCE.broker, name: String(id), keys: BROKER_KEYS }];
    const [result] = (await this.brokers.send(address, DescribeConfigs, { resources, synonyms: false })).results;
    return result?.error === 0 ? valuesOf(result.configs) : undefined;
  });

  constructor(
    private readonly brokers: Brokers,
    maxAge: number,
  ) {
    this.topics = new Cache(maxAge);
    this.broker = new Cache(maxAge);
  }

  /** The settings that we act on, and `more`. */
  async ofTopic(name: string, more: string[], fresh: boolean): Promise<Config> {
    const known = await this.topics.get(name, fresh, () => this.load(name, more));
    if (more.every((key) => known.more.includes(key))) return known.config;
    // With the other reader's keys too, or two pipelines would evict each other in every pass.
    return (await this.topics.get(name, true, () => this.load(name, distinct([...known.more, ...more])))).config;
  }

  /** One broker stands for all. */
  async ofBrokers({ brokers }: Layout, fresh: boolean): Promise<BrokerState> {
    const id = Math.min(...brokers.keys());
    const address = brokers.get(id);
    const config = address && (await this.broker.get('', fresh, () => this.describeBroker(address, id)).catch(unknown));
    return config ? { count: brokers.size, config } : { count: brokers.size };
  }

  private async load(name: string, more: string[]) {
    const answer = (await this.describeTopics({ name, more })).get(name);
    if (answer?.error === 0) return { more, config: answer.config };
    throw failure(answer?.error ?? CODE.unanswered, onTopic('read the settings of', name, 'DescribeConfigs'));
  }
}
