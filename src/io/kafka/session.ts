import type { Timing } from '../../core/model/timing.js';
import type { Brokers } from './brokers.js';
import { Cache } from './cache.js';
import { ConfigReader } from './configs.js';
import { GroupReader } from './groups.js';
import { MetadataReader } from './metadata.js';
import { OffsetReader } from './offsets.js';
import { TopicNames } from './topic-names.js';
import { TopicChanges } from './topic-changes.js';

const CONFIG_AGE = 5 * 60_000;

/** What the pipelines with one namespace, server list and login share: sockets, batches and caches. */
export class Session {
  readonly metadata: MetadataReader;
  readonly offsets: OffsetReader;
  readonly groups: GroupReader;
  readonly configs: ConfigReader;
  readonly changes: TopicChanges;
  readonly names = new TopicNames();
  readonly listings: Cache<string[]>;
  /** By topic, the groups that read it. */
  readonly readers: Cache<Map<string, string[]>>;
  /** Calls that have not returned yet. */
  busy = 0;
  private clusterId?: string | null;

  constructor(
    readonly brokers: Brokers,
    timing: Timing,
  ) {
    this.metadata = new MetadataReader(brokers, (clusterId) => {
      if (this.clusterId !== undefined && clusterId !== this.clusterId) for (const cache of this.caches) cache.clear();
      this.clusterId = clusterId;
    });
    this.offsets = new OffsetReader(brokers);
    this.groups = new GroupReader(brokers, this.metadata);
    this.configs = new ConfigReader(brokers, timing.scaled(CONFIG_AGE));
    this.changes = new TopicChanges(brokers, this.metadata);
    this.listings = new Cache(timing.sample);
    this.readers = new Cache(timing.sample);
  }

  /** How long a read waits out a change of leader or coordinator. */
  get patience(): number {
    return this.brokers.deadline / 3;
  }

  get caches() {
    return [this.listings, this.readers, this.configs.topics, this.configs.broker, this.groups.coordinators];
  }

  topicNames = (fresh: boolean) => this.listings.get('topics', fresh, () => this.metadata.names());
  groupIds = (fresh: boolean) => this.listings.get('groups', fresh, () => this.groups.list());
}
