import type { Spec } from '../../api/pipeline.js';
import { matcherOf } from '../../core/model/topic-rules.js';
import { getOrAdd } from './batch.js';

/** The text that every match of a pattern starts with; empty when in doubt. It spares most names the slower engine. */
export function literalPrefix(pattern: string): string {
  if (pattern.includes('|')) return '';
  const [word = ''] = /^[\w-]*/.exec(pattern) ?? [];
  // Whatever else follows may make the last character optional.
  return pattern[word.length] === '.' ? word : word.slice(0, -1);
}

/** A cluster's topic names in the order we met them, so that each is matched against a spec only once. */
export class TopicNames {
  private listing?: string[];
  private present = new Set<string>();
  private met: string[] = [];
  private known = new Set<string>();
  private progress = new WeakMap<Spec, { tried: number; matched: string[] }>();

  matching(spec: Spec, listing: string[]): string[] {
    if (listing !== this.listing) this.take(listing);
    const progress = getOrAdd(this.progress, spec, () => ({ tried: 0, matched: [] }));
    if (progress.tried < this.met.length) {
      const matcher = matcherOf(spec);
      const prefixes = spec.topics.flatMap(({ pattern }) => (pattern ? [literalPrefix(pattern)] : []));
      for (const name of this.met.slice(progress.tried))
        if (prefixes.some((prefix) => name.startsWith(prefix)) && matcher.ruleOf(name)) progress.matched.push(name);
      progress.tried = this.met.length;
    }
    return progress.matched.filter((name) => this.present.has(name));
  }

  private take(listing: string[]): void {
    this.listing = listing;
    this.present = new Set(listing);
    // Where topics come and go, start afresh once most of the names are of deleted ones.
    if (this.met.length > 2 * listing.length) {
      this.met = [];
      this.known = new Set();
      this.progress = new WeakMap();
    }
    for (const name of listing) {
      if (this.known.has(name)) continue;
      this.known.add(name);
      this.met.push(name);
    }
  }
}
