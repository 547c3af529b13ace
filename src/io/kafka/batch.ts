import { setTimeout as sleep } from 'node:timers/promises';

/** Passes that start together reach the same stage within a few milliseconds of each other. */
const LINGER = 4;

/**
 * Gathers the items of concurrent callers into one run, whose result they share. One run is under way at a time, and
 * a caller always waits for one that starts after its call, so nobody gets an answer older than the question.
 */
export function batched<Item, Result>(run: (items: Item[]) => Promise<Result>): (item: Item) => Promise<Result> {
  let next: { items: Item[]; result: Promise<Result> } | undefined;
  let previous: Promise<unknown> = Promise.resolve();
  return (item) => {
    if (!next) {
      const items: Item[] = [];
      const result = Promise.all([previous, sleep(LINGER)]).then(() => {
        next = undefined;
        return run(items);
      });
      const done = () => {};
      previous = result.then(done, done);
      next = { items, result };
    }
    next.items.push(item);
    return next.result;
  };
}

/** One batch for each broker, so that a dead one delays only those who need it. */
export function batchedByBroker<Item, Result>(run: (address: string, items: Item[]) => Promise<Result>) {
  const batches = new Map<string, (item: Item) => Promise<Result>>();
  return (address: string, item: Item) =>
    getOrAdd(batches, address, () => batched((items: Item[]) => run(address, items)))(item);
}

export function getOrAdd<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

export const distinct = <T>(items: Iterable<T>) => [...new Set(items)];
