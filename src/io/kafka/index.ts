import { digestOf } from '../../core/model/names.js';
import type { Timing } from '../../core/model/timing.js';
import type { KafkaCredentials } from '../secrets/credentials.js';
import { getOrAdd } from './batch.js';
import { Brokers } from './brokers.js';
import { KafkaConnection } from './connection.js';
import { KafkaError } from './errors.js';
import { Session } from './session.js';

export type { KafkaConnection } from './connection.js';
export { KafkaError, type KafkaErrorReason, TopicsError } from './errors.js';
export type { KafkaObservation, ObserveOptions } from './observe.js';

export interface PoolOptions {
  timing: Timing;
  /** Milliseconds of a broker's silence after which a read fails. Writes get three times as long. */
  deadline?: number;
}

export interface ConnectionOptions {
  namespace: string;
  servers: string[];
  credentials: KafkaCredentials;
  readOnly: boolean;
  /** Asked again just before a write's bytes leave, so that a leader that has lost its lease sends none. */
  mayWrite?: () => boolean;
}

/** Connections to Kafka. Pipelines share one only if their namespace, servers and credentials are all the same. */
export class KafkaPool {
  private readonly sessions = new Map<string, Session>();
  private readonly sweeper: NodeJS.Timeout;
  private closed = false;

  constructor(private readonly options: PoolOptions) {
    const { sample } = options.timing;
    this.sweeper = setInterval(() => this.sweep(6 * sample), 3 * sample).unref();
  }

  connection({ namespace, servers, credentials, readOnly, mayWrite }: ConnectionOptions): KafkaConnection {
    const key = digestOf([namespace, servers.toSorted(), credentials], 64);
    const session = () => {
      if (this.closed) throw new KafkaError('Unreachable', 'The connection to Kafka was closed');
      const { timing, deadline = 15_000 } = this.options;
      return getOrAdd(this.sessions, key, () => new Session(new Brokers(servers, credentials, deadline), timing));
    };
    return new KafkaConnection(session, () => {
      if (readOnly) return new KafkaError('ReadOnly', 'Nothing was written: this connection to Kafka is read-only');
      if (mayWrite?.() === false)
        return new KafkaError('ReadOnly', 'Nothing was written: this operator is not the leader');
      return undefined;
    });
  }

  /** Fails whatever is under way. */
  close(): void {
    this.closed = true;
    clearInterval(this.sweeper);
    for (const { brokers } of this.sessions.values()) brokers.close();
    this.sessions.clear();
  }

  private sweep(idleFor: number): void {
    for (const [key, session] of this.sessions) {
      session.brokers.closeIdle(idleFor);
      for (const cache of session.caches) cache.dropExpired();
      if (session.busy > 0 || !session.brokers.isIdle) continue;
      session.brokers.close();
      this.sessions.delete(key);
    }
  }
}
