/**
 * Remembers readings, but not failures. An entry is made when its request starts, so callers share one that is under
 * way, and one that `forget` overtakes cannot put an old value back.
 */
export class Cache<T> {
  private readonly entries = new Map<string, { at: number; value: Promise<T> }>();

  constructor(private readonly maxAge: number) {}

  get(key: string, fresh: boolean, load: () => Promise<T>): Promise<T> {
    const now = performance.now();
    const known = this.entries.get(key);
    if (known && !fresh && now - known.at < this.maxAge) return known.value;
    const entry = { at: now, value: load() };
    this.entries.set(key, entry);
    entry.value.catch(() => this.entries.get(key) === entry && this.forget(key));
    return entry.value;
  }

  forget(key: string): void {
    this.entries.delete(key);
  }

  clear(): void {
    this.entries.clear();
  }

  dropExpired(): void {
    const oldest = performance.now() - this.maxAge;
    for (const [key, { at }] of this.entries) if (at < oldest) this.forget(key);
  }
}
