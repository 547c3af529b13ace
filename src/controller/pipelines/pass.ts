import type { Logger } from 'pino';
import type { Pipeline } from '../../api/pipeline.js';
import type { CanalState } from '../../core/canal/state.js';
import { decide, type Decision } from '../../core/decide.js';
import { type Losses, storedLosses } from '../../core/status/losses.js';
import { type History, pastTimes } from '../../core/sizing/measure/index.js';
import { keyOf } from '../../core/model/neighbours.js';
import { rejectedFindings } from '../../core/outputs/elasticsearch/rejected.js';
import { derivedSecretName } from '../../core/pods/kafka-security.js';
import { childMetadata } from '../../core/model/metadata.js';
import type { Moment, Progress } from '../../core/status/conditions.js';
import { blindStatus, computeStatus } from '../../core/status/index.js';
import { heldBy } from '../../core/status/progress.js';
import type { Change, Part } from '../../core/model/writes.js';
import { without } from '../../core/model/changes.js';
import { firstSeenOffsets } from '../../core/groups/first-start.js';
import type { Timing } from '../../core/model/timing.js';
import { act } from '../../io/act.js';
import type { Kube } from '../../io/kube/index.js';
import type { Lookups } from '../../io/lookups.js';
import { observe, type Observed, type Sources } from '../../io/observe.js';
import type { Entry } from './directory.js';
import { failureOf, isConflict } from './failures.js';
import { IndexReconciler } from '../indices/index.js';
import { Refusals } from './refusals.js';
import { Reporter } from '../runtime/reporter.js';
import { SavedHistory } from './saved-history.js';
import type { Watches } from './watches.js';

export interface Services {
  kube: Kube;
  watches: Watches;
  lookups: Lookups;
  sources: Sources;
  timing: Timing;
  log: Logger;
  /** Asks the queue for a run of this pipeline's IndexReconciler. */
  enqueueIndices(key: string): void;
}

/** When to look again: after a write, while a step waits, or at the next sample. */
export type Pace = 'now' | 'soon' | 'settled';

/** Passes that write are followed at once by another, which reports. More than these in a row would be a fight. */
const QUICK_PASSES = 4;

/** The passes of one SyncPipeline, and what is kept between them. Losing all of it loses no record. */
export class Passes {
  readonly uid?: string;
  readonly reporter: Reporter;
  readonly indices: IndexReconciler;
  readonly #saved: SavedHistory;
  #kept?: { history: History; memory?: Decision['memory']; losses: Losses };
  readonly #refusals: Refusals;
  #firstSeenOffsets?: string;
  #canal?: CanalState;
  #quickPasses = 0;

  constructor(
    { object, status }: Entry,
    private readonly services: Services,
  ) {
    this.reporter = new Reporter(services);
    this.#saved = new SavedHistory(services);
    this.uid = object.metadata.uid;
    this.indices = new IndexReconciler(services.timing, status);
    this.#refusals = new Refusals(services.timing);
  }

  /** Observes, decides, acts and reports. A failure shows in status, and is then thrown for the queue's backoff. */
  async run(entry: Entry): Promise<Pace | undefined> {
    const { pipeline, problem = '' } = entry;
    const moment = (): Moment => ({ previous: entry.status, generation: entry.generation, now: Date.now() });
    if (!pipeline) {
      const invalid: Progress = { state: 'Stalled', reason: 'InvalidSpec', message: problem };
      await this.reporter.report(entry, blindStatus(invalid, moment()));
      return undefined;
    }

    const seen = await this.#decide(entry, pipeline).catch(async (error: unknown) => {
      await this.reporter.report(entry, blindStatus(failureOf(error), moment()));
      throw error;
    });
    const { observation, decision } = seen;
    const acts = heldBy(pipeline) === undefined;
    const outcome = { pipeline, observation, decision, ...this.#tendIndices(entry, pipeline, seen) };
    try {
      if (acts) await this.#act(entry, pipeline, seen);
    } catch (error) {
      if (!isConflict(error)) {
        await this.reporter.report(entry, computeStatus({ ...outcome, failure: failureOf(error) }, moment()));
        throw error;
      }
    }

    const busy = acts && decision.steps.steps.length > 0;
    this.#quickPasses = busy ? this.#quickPasses + 1 : 0;
    if (busy && this.#quickPasses <= QUICK_PASSES) return 'now';
    await this.reporter.report(entry, computeStatus(outcome, moment()));
    if (acts) await this.#saved.save(pipeline, decision.history);
    return busy || (acts && decision.steps.pending.length > 0) ? 'soon' : 'settled';
  }

  /** Elasticsearch is looked after beside the passes, so a write may come after the spec has changed or gone. */
  #tendIndices(entry: Entry, pipeline: Pipeline, { observation, credentials }: Observed) {
    const { sources, watches } = this.services;
    const mayWrite = () => {
      const now = watches.entry(keyOf(entry.object));
      if (!now?.pipeline || now.generation !== entry.generation || now.object.metadata.uid !== this.uid) return false;
      return heldBy(now.pipeline) === undefined && sources.mayWrite?.() !== false;
    };
    const tell = (changes: Change[]) => this.reporter.tell(entry, changes);
    const input = {
      pipeline,
      topics: [...observation.topics.keys(), ...(observation.leaderless ?? [])].sort(),
      credentials: credentials.elasticsearch,
      shared: observation.sharedIndices,
      readOnly: heldBy(pipeline) !== undefined,
    };
    if (this.indices.update({ ...input, mayWrite, tell })) this.services.enqueueIndices(keyOf(pipeline));
    const { lifecycle, rowFindings, rejected: count } = this.indices;
    const rejected = count && (count.kept > 0 || count.failureStore) ? count : undefined;
    const moreFindings = [...rowFindings, ...lifecycle.findings, ...rejectedFindings(pipeline, observation, count)];
    return { lifecycle, rejected, moreFindings };
  }

  /** From the caches; but a write that cannot be undone, or that moves a topic, is decided again without them. */
  async #decide(entry: Entry, pipeline: Pipeline): Promise<Observed & { decision: Decision }> {
    const { sources, timing } = this.services;
    const kept = (this.#kept ??= { history: await this.#saved.load(pipeline), losses: storedLosses(entry.status) });
    const refusals = this.#refusals.current(entry.generation);
    const look = async (plannedGroups?: string[]) => {
      const observed = await observe(sources, pipeline, {
        uncached: plannedGroups !== undefined,
        readOnly: heldBy(pipeline) !== undefined,
        past: pastTimes(kept.history, Date.now(), timing),
        plannedGroups,
        allowLeaderless: true,
        firstSeenOffsets: this.#firstSeenOffsets ?? entry.status?.firstSeenOffsets,
        canal: { before: this.#canal, reportedPosition: entry.status?.canal?.position },
      });
      this.#firstSeenOffsets = firstSeenOffsets(observed.observation);
      this.#canal = observed.observation.canal;
      observed.observation.refusals = refusals;
      observed.observation.statusClusterId = entry.status?.clusterId;
      return { ...observed, decision: decide({ ...kept, pipeline, observation: observed.observation, timing }) };
    };

    let seen = await look();
    const checked = new Set<string>();
    // A plan that gains a group must be checked again, for that group's permissions.
    const isChecked = ({ plan }: Decision) => plan.groups.every(({ name }) => checked.has(name));
    while (seen.observation.uncached ? !isChecked(seen.decision) : seen.decision.steps.wantsUncached) {
      for (const { name } of seen.decision.plan.groups) checked.add(name);
      seen = await look([...checked]);
    }
    const { history, memory, losses } = seen.decision;
    this.#kept = { history, memory, losses };
    return seen;
  }

  async #act(entry: Entry, pipeline: Pipeline, { decision, kafka, credentials }: Observed & { decision: Decision }) {
    const { kube, watches } = this.services;
    await this.#applyDerivedSecret(pipeline, credentials.derived);
    const failures = new Map<Part | undefined, unknown>();
    for (const step of decision.steps.steps) {
      if (failures.has(step.part)) continue;
      try {
        await act(step, { kafka, kube, pipeline, cache: watches });
        await this.reporter.tell(entry, step.changes);
      } catch (error) {
        const refused = this.#refusals.note(step, error, entry.generation);
        // The other parts were planned for these topics, so the next pass decides them again without.
        if (refused) return this.reporter.tell(entry, without(step.changes, refused));
        if (step.part === 'topics') throw error;
        failures.set(step.part, error);
      }
    }
    const errors = [...failures.values()];
    if (errors.length > 0) throw errors.find((error) => !isConflict(error)) ?? errors[0];
  }

  /** Credentials in the forms that Java reads. They stay out of the core, whose steps are shown to users. */
  async #applyDerivedSecret(pipeline: Pipeline, data: Record<string, string> = {}): Promise<void> {
    const { kube, lookups } = this.services;
    const entries = Object.entries(data);
    if (entries.length === 0) return;
    const metadata = childMetadata(pipeline, derivedSecretName(pipeline), 'credentials');
    const present = await lookups.secret(pipeline.metadata.namespace, metadata.name);
    if (entries.every(([key, value]) => present?.data[key]?.toString('base64') === value)) return;
    await kube.apply({ apiVersion: 'v1', kind: 'Secret', metadata, data });
    await lookups.secret(pipeline.metadata.namespace, metadata.name, true);
  }
}
