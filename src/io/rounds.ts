/** Repeats slow work beside the passes, one round at a time, so that it delays none of them. */
export class Rounds {
  #due = 0;

  constructor(private readonly interval: number) {}

  /** `round` must not reject. */
  startIfDue(round: () => Promise<unknown>): void {
    if (Date.now() < this.#due) return;
    this.#due = Infinity;
    void round().finally(() => (this.#due = Date.now() + this.interval));
  }
}
