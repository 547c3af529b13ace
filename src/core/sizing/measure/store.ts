import { z } from 'zod';
import { emptyHistory, type History } from './history.js';

/** A ConfigMap holds 1 MiB, and a topic's name may take 249 bytes. The busiest topics are those that matter. */
const MOST_TOPICS = 1000;

const rate = z.number().min(0);
const entries = <T extends z.ZodType>(value: T) => z.array(z.tuple([z.string(), value])).default([]);
const saved = z.object({
  version: z.literal(1),
  clusterId: z.string().optional(),
  learned: entries(z.object({ threadRate: rate.positive().optional(), podRate: rate.positive().optional() })),
  beforePeak: entries(z.object({ rate: rate.optional(), sustained: rate.optional() })),
  grown: entries(z.object({ at: z.number(), rate })),
});

const busiest = <T extends { rate?: number }>(byTopic: Map<string, T>) =>
  [...byTopic]
    .filter(([, { rate }]) => rate)
    .sort(([, a], [, b]) => b.rate! - a.rate!)
    .slice(0, MOST_TOPICS);

/** What is slow to learn again, as text that stays the same from pass to pass. Undefined when there is nothing. */
export function saveHistory({ clusterId, memory }: History): string | undefined {
  const lists = { learned: [...memory.learned], beforePeak: busiest(memory.beforePeak), grown: busiest(memory.grown) };
  if (Object.values(lists).every((list) => list.length === 0)) return undefined;
  for (const list of Object.values(lists)) list.sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify({ version: 1, clusterId, ...lists }, (key, value: unknown) =>
    typeof value === 'number' && key !== 'at' ? Number(value.toPrecision(4)) : value,
  );
}

/** Text that is missing, damaged or of another version gives an empty history: all of it can be learned again. */
export function loadHistory(text: string | undefined): History {
  try {
    const { clusterId, learned, beforePeak, grown } = saved.parse(JSON.parse(text ?? ''));
    const memory = { learned: new Map(learned), beforePeak: new Map(beforePeak), grown: new Map(grown) };
    return { ...emptyHistory(), clusterId, memory };
  } catch {
    return emptyHistory();
  }
}
