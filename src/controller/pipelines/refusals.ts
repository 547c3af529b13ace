import type { Refusal, Step } from '../../core/model/writes.js';
import type { Timing } from '../../core/model/timing.js';
import { KafkaError, TopicsError } from '../../io/kafka/index.js';
import { failureOf } from './failures.js';

const RETRY_AFTER = 60_000;

/** The writes to topics that Kafka has lately refused one pipeline. They are tried again later, or on an edit. */
export class Refusals {
  #kept: { refusal: Refusal; generation: number; until: number }[] = [];

  constructor(private readonly timing: Timing) {}

  current(generation: number): Refusal[] {
    this.#kept = this.#kept.filter((kept) => kept.generation === generation && performance.now() < kept.until);
    return this.#kept.map(({ refusal }) => refusal);
  }

  /** Returns the topics that a failed step leaves out, or nothing if the failure is not one of its topics. */
  note(step: Step, error: unknown, generation: number): Set<string> | undefined {
    if (!('topics' in step) || !(error instanceof KafkaError) || error.reason === 'ReadOnly') return undefined;
    const failed = error instanceof TopicsError ? error.byTopic : new Map(step.topics.map(({ name }) => [name, error]));
    const until = performance.now() + this.timing.scaled(RETRY_AFTER);
    for (const [topic, cause] of failed) {
      const { message, state } = failureOf(cause);
      const code = `Kafka${cause.reason}` as const;
      const refusal = { action: step.action, topic, code, message, stalls: state === 'Stalled' };
      this.#kept.push({ refusal, generation, until });
    }
    return new Set(failed.keys());
  }
}
