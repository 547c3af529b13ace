/** The text that every match of an RE2 expression starts with. It may be shorter than it could be. */
export function literalStart(pattern: string): string {
  if (pattern.includes('|')) return '';
  const [start = ''] = /^(?:[\w-]|\\\.)*/.exec(pattern) ?? [];
  // A quantifier, even past an empty group, may make the last character optional.
  const isOptional = /^[*?{(\\]/.test(pattern.slice(start.length));
  return start.replaceAll('\\', '').slice(0, isOptional ? -1 : undefined);
}

/** Finds the entries whose key a name starts with, in a time that does not grow with their number. */
export class PrefixIndex<T> {
  readonly #entries = new Map<string, Set<T>>();

  add(prefix: string, entry: T): void {
    this.#entries.set(prefix, (this.#entries.get(prefix) ?? new Set<T>()).add(entry));
  }

  delete(prefix: string, entry: T): void {
    const entries = this.#entries.get(prefix);
    if (entries?.delete(entry) && entries.size === 0) this.#entries.delete(prefix);
  }

  matching(name: string): T[] {
    const found: T[] = [];
    for (let length = 0; length <= name.length && this.#entries.size > 0; length++)
      for (const entry of this.#entries.get(name.slice(0, length)) ?? []) found.push(entry);
    return found;
  }
}
