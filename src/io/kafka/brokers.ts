import type { KafkaCredentials } from '../secrets/credentials.js';
import { KafkaError } from './errors.js';
import { Link } from './link.js';
import type { Api } from './messages.js';

/** A broker serves one request of a socket at a time, so slow work gets sockets of its own. */
export type Lane = 'read' | 'scan' | 'write';

/** Brokers name each other, and what they say ends up in messages. */
export function addressOf({ host, port }: { host: string; port: number }): string {
  if (!/^[\w.:%[\]-]{1,255}$/.test(host))
    throw new KafkaError(
      'Unreachable',
      'A Kafka broker advertises an invalid host name: check its advertised.listeners',
    );
  return /^[^[].*:|^:/.test(host) ? `[${host}]:${port}` : `${host}:${port}`;
}

/** The sockets to one cluster under one login. Each is opened when needed, and again after any fault. */
export class Brokers {
  private readonly links = new Map<string, Link>();
  private seed?: Link;
  private seeking?: Promise<Link>;
  private closed = false;

  constructor(
    private readonly servers: string[],
    private readonly credentials: KafkaCredentials,
    /** Milliseconds of silence after which a read fails. */
    readonly deadline: number,
  ) {}

  link(address: string, lane: Lane = 'read'): Link {
    if (this.closed) throw new KafkaError('Unreachable', 'The connection to Kafka was closed');
    const key = `${lane} ${address}`;
    let link = this.links.get(key);
    if (!link || link.fault) {
      link = new Link(address, this.credentials, lane === 'write' ? 3 * this.deadline : this.deadline);
      link.ready.catch(() => {}); // Whoever sends on it is told.
      this.links.set(key, link);
    }
    return link;
  }

  async send<Q, R>(address: string, api: Api<Q, R>, request: Q, lane?: Lane): Promise<R> {
    return this.link(address, lane).send(api, () => request);
  }

  async ask<Q, R>(api: Api<Q, R>, request: Q): Promise<R> {
    return (await this.bootstrap()).send(api, () => request);
  }

  /** The bootstrap server that answered first. Staying with one keeps metadata from going back in time. */
  async bootstrap(): Promise<Link> {
    if (!this.seed || this.seed.fault)
      this.seed = await (this.seeking ??= this.firstToAnswer().finally(() => (this.seeking = undefined)));
    return this.seed;
  }

  closeIdle(idleFor: number): void {
    for (const [key, link] of this.links) {
      if (!link.fault && link.idleFor() < idleFor) continue;
      link.close();
      this.links.delete(key);
    }
  }

  get isIdle(): boolean {
    return this.links.size === 0;
  }

  close(): void {
    this.closed = true;
    this.closeIdle(0);
  }

  private async firstToAnswer(): Promise<Link> {
    const links = this.servers.map((address) => this.link(address));
    try {
      return await Promise.any(links.map((link) => link.ready.then(() => link)));
    } catch (error) {
      const faults = (error as AggregateError).errors as KafkaError[];
      // A server that answered and refused says more than one that is down.
      throw faults.find((fault) => fault.reason !== 'Unreachable') ?? faults[0];
    }
  }
}
