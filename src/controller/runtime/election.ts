import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { digestOf } from '../../core/model/names.js';
import type { KubeObject } from '../../core/model/objects.js';
import { KubeError, type Kube } from '../../io/kube/index.js';

interface Lease extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface ElectionOptions {
  namespace: string;
  name: string;
  log: Logger;
  /** How long others wait for a silent leader. The other intervals follow from it. */
  leaseSeconds?: number;
}

/** Operators that watch the same pipelines share a lease, however their selectors are spelt. */
export function leaseNameOf(namespace?: string, selector?: string) {
  const terms = (selector?.replace(/\s+/g, '').replaceAll('==', '=') ?? '')
    .split(/,(?![^(]*\))/)
    .filter(Boolean)
    .sort();
  return !namespace && terms.length === 0 ? 'syncpipeline' : `syncpipeline-${digestOf([namespace ?? '', terms])}`;
}

/** A Lease's times must have exactly six fraction digits. */
const microTime = () => new Date().toISOString().replace('Z', '000Z');

/** The monotonic clock stands still while a machine is suspended, and the wall clock can be set back. */
const instant = () => ({ monotonic: performance.now(), wall: Date.now() });
const since = (then: ReturnType<typeof instant>) =>
  Math.max(performance.now() - then.monotonic, Date.now() - then.wall);

/** Holds a Lease for one term. No clock is compared with another machine's. */
export class Election {
  readonly identity = `${hostname()}_${randomUUID()}`;
  readonly #stopped = new AbortController();
  readonly #leaseSeconds: number;
  /** When the last renewal that succeeded was sent. */
  #renewed?: ReturnType<typeof instant>;
  /** Another's claim, and when we first saw it as it is. */
  #seen?: { claim: string; until: number };
  #failure?: string;
  #reachable = false;
  #running?: Promise<void>;

  constructor(
    private readonly kube: Kube,
    private readonly options: ElectionOptions,
  ) {
    this.#leaseSeconds = options.leaseSeconds ?? 15;
  }

  /** Ends a third of the lease before anyone else may take over, which leaves time for writes already sent. */
  readonly mayWrite = () =>
    this.#renewed !== undefined && !this.#stopped.signal.aborted && since(this.#renewed) < this.#leaseSeconds * 667;

  /** The last attempt reached the Lease, so this process could take over. */
  get reachable() {
    return this.#reachable;
  }

  /** Resolves when the term is over or `resign` is called. Work begun in one term must not go on in another. */
  run(onElected: () => void): Promise<void> {
    return (this.#running = this.#campaign(onElected));
  }

  /** Hands the lease over at once, where waiting for it to run out would take seconds. */
  async resign() {
    this.#stopped.abort();
    await this.#running;
    try {
      const lease = await this.#read();
      if (lease?.spec?.holderIdentity !== this.identity) return;
      await this.kube.replace({ ...lease, spec: { ...lease.spec, holderIdentity: '', renewTime: microTime() } });
    } catch (error) {
      this.options.log.warn({ error: (error as Error).message }, 'could not release the lease, so it must run out');
    }
  }

  async #campaign(onElected: () => void) {
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      const wasLeader = this.#renewed !== undefined;
      try {
        const leads = await this.#attempt();
        this.#reachable = true;
        this.#failure = undefined;
        if (wasLeader && !leads) return this.#stopped.abort();
        if (leads && !wasLeader && !signal.aborted) onElected();
      } catch (error) {
        this.#fail(error as Error);
      }
      const intervalMs = this.#leaseSeconds * (this.#renewed && this.#reachable ? 133 : 50);
      await sleep(intervalMs, undefined, { signal }).catch(() => {});
    }
  }

  #fail(error: Error) {
    // Someone wrote first; the next attempt sees who.
    if (error instanceof KubeError && error.status === 409) return;
    this.#reachable = false;
    const { namespace, name, log } = this.options;
    if (error.message !== this.#failure) {
      log.warn({ lease: `${namespace}/${name}`, error: error.message }, 'cannot read or write the lease');
    }
    this.#failure = error.message;
  }

  #read() {
    return this.kube.get<Lease>('Lease', this.options.namespace, this.options.name);
  }

  async #attempt(): Promise<boolean> {
    const lease = await this.#read();
    const ours = lease?.spec?.holderIdentity === this.identity;
    if (!ours && !this.#mayTake(lease)) return false;

    const sent = instant();
    const time = microTime();
    const term = ours ? lease.spec : { acquireTime: time, leaseTransitions: (lease?.spec?.leaseTransitions ?? -1) + 1 };
    const spec = { ...term, holderIdentity: this.identity, leaseDurationSeconds: this.#leaseSeconds, renewTime: time };
    const { namespace, name } = this.options;
    const object: Lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { namespace, name }, spec };
    await (lease ? this.kube.replace({ ...lease, spec }) : this.kube.create(object));
    this.#renewed = sent;
    return true;
  }

  #mayTake(lease: Lease | undefined): boolean {
    // A deleted Lease ends no term: its leader writes it again, and the others wait as they would have.
    if (this.#renewed) return !lease && this.mayWrite();
    if (lease) {
      const { holderIdentity, renewTime, leaseDurationSeconds = this.#leaseSeconds } = lease.spec ?? {};
      if (!holderIdentity) return true;
      const claim = `${holderIdentity} ${renewTime}`;
      if (claim !== this.#seen?.claim) this.#seen = { claim, until: performance.now() + leaseDurationSeconds * 1000 };
    }
    return !this.#seen || performance.now() > this.#seen.until;
  }
}
