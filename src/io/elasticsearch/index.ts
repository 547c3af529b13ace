import type { LifecycleStatus } from '../../api/lifecycle.js';
import type { Pipeline } from '../../api/pipeline.js';
import { finding } from '../../core/finding.js';
import { planLifecycle, policyNameOf } from '../../core/lifecycle/plan.js';
import type { LifecycleResult } from '../../core/lifecycle/types.js';
import { digestOf } from '../../core/names.js';
import type { Change } from '../../core/step.js';
import type { Timing } from '../../core/timing.js';
import type { ElasticsearchCredentials } from '../credentials.js';
import { requestsOf } from './act.js';
import { Client, ElasticsearchError } from './client.js';
import { observeLifecycle } from './observe.js';

const SETTLED_INTERVAL = 120_000;
const RETRY_INTERVAL = 20_000;

const REASONS = {
  PutPolicy: 'PolicyWritten',
  PutTemplate: 'TemplateWritten',
  DeleteTemplate: 'TemplateRemoved',
  Attach: 'PolicyAttached',
  Detach: 'PolicyDetached',
};

export interface LifecycleTarget {
  pipeline: Pipeline;
  /** All of the pipeline's topics, from a reading of Kafka that succeeded. */
  topics: string[];
  credentials?: ElasticsearchCredentials;
}

export interface LifecycleInput extends LifecycleTarget {
  readOnly: boolean;
  /** Asked before every write. */
  mayWrite(): boolean;
  tell(changes: Change[]): unknown;
  /** `status.lifecycle` as stored. It stands until a round has run, and shows that a removed lifecycle needs retiring. */
  stored?: LifecycleStatus;
}

/** What the operator would do now. Writes nothing, and never rejects. */
export async function inspectLifecycle(target: LifecycleTarget): Promise<LifecycleResult> {
  const es = target.pipeline.spec.elasticsearch;
  if (!es?.lifecycle) return { findings: [], pending: [] };
  return plan(new Client(es, target.credentials ?? {}), target).then(resultOf, (error) => failed(error));
}

/** Keeps one pipeline's index lifecycle in the background, so that Elasticsearch never holds up a pass. */
export class LifecycleKeeper {
  #result?: LifecycleResult;
  #inputs?: string;
  #due = 0;
  #round?: AbortController;

  constructor(private readonly timing: Timing) {}

  /** The latest result. */
  last(stored?: LifecycleStatus): LifecycleResult {
    return this.#result ?? { status: stored, findings: [], pending: [] };
  }

  /** Starts a round if one is due, and returns the latest result at once. */
  update(input: LifecycleInput): LifecycleResult {
    const { pipeline, topics, credentials = {}, readOnly } = input;
    const es = pipeline.spec.elasticsearch;
    const last = this.last(input.stored);
    if (!es || (!es.lifecycle && !last.status && !this.#round)) {
      this.stop();
      return (this.#result = { findings: [], pending: [] });
    }
    const inputs = digestOf([es, pipeline.spec.topics, topics, credentials, readOnly], 32);
    if (inputs !== this.#inputs || (!this.#round && Date.now() >= this.#due)) {
      this.stop();
      this.#inputs = inputs;
      this.#round = new AbortController();
      void this.#run(new Client(es, credentials, this.#round.signal), input, this.#round.signal);
    }
    return last;
  }

  /** Ends the round in progress before its next write. */
  stop(): void {
    this.#round?.abort();
    this.#round = this.#inputs = undefined;
  }

  async #run(client: Client, input: LifecycleInput, signal: AbortSignal): Promise<void> {
    const before = this.last(input.stored);
    const result = await this.#converge(client, input, signal).catch((error) => failed(error, before.status));
    if (signal.aborted) return;
    const unfinished =
      result.findings.some(({ code }) => code === 'LifecycleFailed') || (!input.readOnly && result.pending.length > 0);
    this.#due = Date.now() + this.timing.scaled(unfinished ? RETRY_INTERVAL : SETTLED_INTERVAL);
    this.#round = undefined;
    // A lifecycle that is still to be retired keeps its status, which is all that remembers it.
    this.#result = { ...result, status: result.status ?? (result.pending.length > 0 ? before.status : undefined) };
  }

  async #converge(client: Client, input: LifecycleInput, signal: AbortSignal): Promise<LifecycleResult> {
    const first = await plan(client, input);
    if (input.readOnly || first.steps.length === 0) return resultOf(first);
    for (const step of first.steps) {
      for (const request of requestsOf(client, policyNameOf(input.pipeline), step)) {
        if (signal.aborted || !input.mayWrite()) return resultOf(first);
        await request();
      }
      await input.tell([{ reason: REASONS[step.kind], message: step.text }]);
    }
    return resultOf(await plan(client, input));
  }
}

async function plan(client: Client, { pipeline, topics }: LifecycleTarget) {
  return planLifecycle(pipeline, topics, await observeLifecycle(client, policyNameOf(pipeline)), Date.now());
}

const resultOf = ({ status, findings, steps }: Awaited<ReturnType<typeof plan>>): LifecycleResult => ({
  status,
  findings,
  pending: steps.map((step) => step.text),
});

function failed(error: unknown, status?: LifecycleStatus): LifecycleResult {
  const cause = error instanceof ElasticsearchError ? error.message : `an unexpected ${(error as Error).name}`;
  const message = `The index lifecycle may not be in force, and is tried again: ${cause}.`;
  return { status, findings: [finding('LifecycleFailed', 'warning', message)], pending: [] };
}
