import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Status } from '../../api/status.js';
import { keyOf } from '../../core/model/neighbours.js';
import { urgentFields, statusEvents } from '../../core/status/news.js';
import type { Change } from '../../core/model/writes.js';
import type { Timing } from '../../core/model/timing.js';
import type { Kube } from '../../io/kube/index.js';
import type { Entry } from '../pipelines/directory.js';
import type { Watches } from '../pipelines/watches.js';

const MOST_EVENTS = 12;
/** A stage or finding that comes and goes would otherwise push the changes out of `kubectl describe`. */
const REPEAT_AFTER = 5 * 60_000;

/** Tells the user what one pipeline does, through its status and Events. */
export class Reporter {
  /** The newest status, whose figures may be ahead of the written one's. */
  latest?: Status;
  /** The last status that was found equal to the stored one, which spares a settled pass the comparison. */
  #agreed?: { text: string; stored: Status | undefined };
  #writtenAt = -Infinity;
  readonly #toldAt = new Map<string, number>();

  constructor(private readonly services: { kube: Kube; watches: Watches; timing: Timing; log: Logger }) {}

  /** An Event that cannot be written stops nothing; the log has it too. */
  async tell({ object }: Entry, changes: Change[]): Promise<void> {
    const { kube, log } = this.services;
    const pipeline = keyOf(object);
    for (const { reason, message, warning } of changes) log[warning ? 'warn' : 'info']({ pipeline, reason }, message);
    const rest = changes.slice(MOST_EVENTS);
    const summary = rest[0] && { ...rest[0], message: `and ${rest.length} more, which the operator's log gives` };
    for (const { reason, message, warning } of [...changes.slice(0, MOST_EVENTS), ...(summary ? [summary] : [])])
      await kube
        .event(object, { type: warning ? 'Warning' : 'Normal', reason, message: message.slice(0, 2000) })
        .catch((error: Error) => log.warn({ pipeline, error: error.message }, 'cannot write an Event'));
  }

  async report(entry: Entry, computed: Status): Promise<void> {
    const { kube, watches, timing } = this.services;
    const text = JSON.stringify(computed);
    if (text === this.#agreed?.text && entry.status === this.#agreed.stored) return;
    // As it reads back: without the fields that are undefined.
    const status = (this.latest = JSON.parse(text) as Status);
    this.#agreed = isDeepStrictEqual(status, entry.status) ? { text, stored: entry.status } : undefined;
    if (this.#agreed) return void (this.latest = entry.status);
    const figuresDue = performance.now() - this.#writtenAt >= timing.statusFigures;
    if (!figuresDue && urgentFields(status) === urgentFields(entry.status)) return;
    const { apiVersion, kind, metadata } = entry.object;
    // Events first, so that whoever sees a condition finds its Event.
    await this.tell(
      entry,
      statusEvents(entry.status, status).filter((news) => !this.#isRepeat(news)),
    );
    const { name, namespace } = metadata;
    watches.note(await kube.applyStatus({ apiVersion, kind, metadata: { name, namespace }, status }));
    this.#writtenAt = performance.now();
  }

  #isRepeat({ reason, message, warning }: Change): boolean {
    if (!warning && reason !== 'Bottleneck') return false;
    const subject = reason === 'Bottleneck' ? message.slice(0, message.indexOf(':')) : reason;
    const since = performance.now() - (this.#toldAt.get(subject) ?? -Infinity);
    if (since < this.services.timing.scaled(REPEAT_AFTER)) return true;
    this.#toldAt.set(subject, performance.now());
    return false;
  }
}
