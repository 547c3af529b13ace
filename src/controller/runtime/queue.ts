export interface QueueOptions {
  /** One pass. It throws to be tried again later, and gives undefined when the key is finished with. */
  run(key: string): Promise<{ afterMs: number } | undefined>;
  onError(key: string, error: unknown, retryMs: number): void;
  firstRetryMs: number;
  lastRetryMs: number;
  /** Passes that each lane starts at a time. */
  places?: number;
  /** When no pass of a lane has ended for this long, all give up their places, so that dead servers hold none. */
  patienceMs?: number;
}

interface Lane {
  /** In order of arrival. */
  waiting: Set<string>;
  placed: Set<string>;
  patience?: NodeJS.Timeout;
}

export const PLACES = 64;

/** Runs one pass for a key at a time, however often it is asked for. Edits have a lane of their own. */
export class Queue {
  readonly #urgent: Lane = { waiting: new Set(), placed: new Set() };
  readonly #routine: Lane = { waiting: new Set(), placed: new Set() };
  readonly #running = new Map<string, Promise<void>>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #failures = new Map<string, number>();
  #started = false;
  #scheduled = false;

  constructor(private readonly options: QueueOptions) {}

  get waiting() {
    return this.#urgent.waiting.size + this.#routine.waiting.size;
  }

  get running() {
    return this.#running.size;
  }

  add(key: string, { urgent = false } = {}) {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    if (urgent) {
      this.#routine.waiting.delete(key);
      this.#urgent.waiting.add(key);
    } else if (!this.#urgent.waiting.has(key)) this.#routine.waiting.add(key);
    this.#schedule();
  }

  /** Keys wait until this is called. Those that came before are a backlog, which no later edit should wait behind. */
  start() {
    for (const key of this.#urgent.waiting) this.#routine.waiting.add(key);
    this.#urgent.waiting.clear();
    this.#started = true;
    this.#schedule();
  }

  /** Starts nothing more, and resolves when the running passes have ended. */
  async stop() {
    this.#started = false;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    await Promise.all(this.#running.values());
  }

  /** Not at once: one burst of watch events should make one pass. */
  #schedule() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      if (!this.#started) return;
      this.#fill(this.#urgent);
      this.#fill(this.#routine);
    });
  }

  #fill(lane: Lane) {
    const { places = PLACES, patienceMs = 500 } = this.options;
    // In waves: passes that start together share their Kafka requests.
    if (lane.placed.size > places / 2) return;
    for (const key of lane.waiting) {
      if (lane.placed.size >= places) return;
      if (this.#running.has(key)) continue;
      lane.waiting.delete(key);
      lane.placed.add(key);
      lane.patience ??= setTimeout(() => {
        lane.placed.clear();
        this.#schedule();
      }, patienceMs).unref();
      lane.patience.refresh();
      const pass = this.#pass(key).finally(() => {
        this.#running.delete(key);
        if (lane.placed.delete(key)) lane.patience?.refresh();
        this.#schedule();
      });
      this.#running.set(key, pass);
    }
  }

  async #pass(key: string) {
    const { firstRetryMs, lastRetryMs } = this.options;
    let afterMs: number | undefined;
    try {
      afterMs = (await this.options.run(key))?.afterMs;
      this.#failures.delete(key);
    } catch (error) {
      const failures = this.#failures.get(key) ?? 0;
      this.#failures.set(key, failures + 1);
      afterMs = Math.min(firstRetryMs * 2 ** failures, lastRetryMs);
      this.options.onError(key, error, afterMs);
    }
    const askedFor = this.#urgent.waiting.has(key) || this.#routine.waiting.has(key);
    if (afterMs === undefined || askedFor || !this.#started) return;
    this.#timers.set(
      key,
      setTimeout(() => this.add(key), afterMs),
    );
  }
}
