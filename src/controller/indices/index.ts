import type { LifecycleStatus } from '../../api/lifecycle.js';
import type { Status } from '../../api/status.js';
import type { Finding } from '../../core/model/findings.js';
import { policyNameOf } from '../../core/outputs/elasticsearch/lifecycle/plan.js';
import type { LifecycleResult } from '../../core/outputs/elasticsearch/lifecycle/types.js';
import { digestOf } from '../../core/model/names.js';
import type { Timing } from '../../core/model/timing.js';
import { rowTopicsOf } from '../../core/outputs/elasticsearch/rows.js';
import { Client } from '../../io/elasticsearch/client.js';
import { countRejected } from '../../io/elasticsearch/rejected.js';
import { reconcileLifecycle } from './lifecycle.js';
import { reconcileRowIndices } from './rows.js';
import type { IndexTarget, Writer } from './target.js';

const INTERVALS = {
  lifecycle: 120_000,
  lifecycleRetry: 20_000,
  /** Well within the 60 s for which a new index remembers a delete by default. */
  rows: 20_000,
  rejected: 60_000,
};

export interface IndexInput extends IndexTarget, Writer {
  readOnly: boolean;
}

/**
 * One pipeline's indices. It has a key of its own on the queue, so that Elasticsearch never holds up a pass: a pass
 * hands over what it saw, and reports the latest results.
 */
export class IndexReconciler {
  lifecycle: LifecycleResult;
  rowFindings: Finding[] = [];
  /** The last count that succeeded. */
  rejected: Status['rejected'];
  #wanted?: { input: IndexInput; digest: string; due: Map<string, number>; superseded: AbortController };
  /** Set from the first sight of a lifecycle until it is retired, even if no round has ended. */
  #managed?: LifecycleStatus;

  constructor(
    private readonly timing: Timing,
    stored?: Status,
  ) {
    this.lifecycle = { status: stored?.lifecycle, findings: [], pending: [] };
    this.rejected = stored?.rejected;
    this.#managed = stored?.lifecycle;
  }

  /** True if this differs from the last input, whose round is then cut short: `reconcile` is due at once. */
  update(input: IndexInput): boolean {
    const { pipeline, topics, credentials, shared, readOnly } = input;
    const { elasticsearch, topics: rules } = pipeline.spec;
    const digest = digestOf([elasticsearch, rules, topics, credentials, shared, readOnly], 32);
    if (this.#wanted?.digest === digest) {
      this.#wanted.input = input;
      return false;
    }
    this.stop();
    this.#wanted = { input, digest, due: new Map(), superseded: new AbortController() };
    if (elasticsearch?.lifecycle && !readOnly)
      this.#managed ??= { policy: policyNameOf(pipeline), attached: 0, attachedExisting: 0, heldBack: 0 };
    if (elasticsearch) return true;
    [this.lifecycle, this.rowFindings, this.rejected] = [{ findings: [], pending: [] }, [], undefined];
    return false;
  }

  stop(): void {
    this.#wanted?.superseded.abort();
    this.#wanted = undefined;
  }

  /** Runs the parts that are due, each of which fails alone. Returns the time until the next is. */
  async reconcile(): Promise<{ afterMs: number } | undefined> {
    const es = this.#wanted?.input.pipeline.spec.elasticsearch;
    if (!this.#wanted || !es) return undefined;
    const { input, due, superseded } = this.#wanted;
    const { pipeline, topics, readOnly } = input;
    const { signal } = superseded;
    const client = () => new Client(es, input.credentials ?? {}, signal);
    const writer = { tell: input.tell, mayWrite: () => !readOnly && !signal.aborted && input.mayWrite() };
    const ifDue = async <T>(part: string, work: () => Promise<T>, keep: (result: T) => number) => {
      if (Date.now() < (due.get(part) ?? 0)) return;
      const result = await work();
      if (!signal.aborted) due.set(part, Date.now() + this.timing.scaled(keep(result)));
    };
    const hasRows = rowTopicsOf(pipeline.spec, topics).length > 0;
    if (!hasRows) this.rowFindings = [];
    await Promise.all([
      ifDue(
        'lifecycle',
        () => reconcileLifecycle(client(), input, readOnly ? undefined : writer, this.#lifecycleBefore(input)),
        (result) => this.#keepLifecycle(result, input),
      ),
      hasRows &&
        ifDue(
          'rows',
          () => reconcileRowIndices(client(), input, writer, this.rowFindings),
          (findings) => {
            this.rowFindings = findings;
            return INTERVALS.rows;
          },
        ),
      ifDue(
        'rejected',
        () => countRejected(client(), pipeline, topics).catch(() => this.rejected),
        (count) => {
          this.rejected = count;
          return INTERVALS.rejected;
        },
      ),
    ]);
    return signal.aborted ? undefined : { afterMs: Math.min(...due.values()) - Date.now() };
  }

  #lifecycleBefore({ pipeline }: IndexInput) {
    return this.lifecycle.status ?? (pipeline.spec.elasticsearch?.lifecycle ? undefined : this.#managed);
  }

  #keepLifecycle(result: LifecycleResult, { pipeline, readOnly }: IndexInput): number {
    this.lifecycle = result;
    if (!pipeline.spec.elasticsearch?.lifecycle) this.#managed = result.status;
    const failed = result.findings.some(({ code }) => code === 'LifecycleFailed');
    return failed || (!readOnly && result.pending.length > 0) ? INTERVALS.lifecycleRetry : INTERVALS.lifecycle;
  }
}
