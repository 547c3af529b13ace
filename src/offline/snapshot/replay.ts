import type { Pipeline } from '../../api/pipeline.js';
import type { Snapshot, SnapshotTopic } from '../../api/snapshot.js';
import { emptyHistory, type History, measure } from '../../core/sizing/measure/index.js';
import { WINDOWS } from '../../core/sizing/measure/windows.js';
import type { Observation, TopicState } from '../../core/model/observation.js';
import { timingAt } from '../../core/model/timing.js';
import { dealt } from './load.js';

/** The shortest span that gives a rate, and too short to take a partition for stuck. */
const SPAN = WINDOWS.least;
/** Retention moves a log's start, and nothing here rests on when it did. */
const LONG_BEFORE = -(10n ** 15n);

const wasSampled = (topic: SnapshotTopic) => (topic.sustainedRate ?? topic.consumeRate ?? topic.shares) !== undefined;

function rewound<T extends bigint | undefined>(offsets: T[], records: number, shares?: number[]): T[] {
  const parts = dealt(Math.round(records), offsets.length, shares);
  return offsets.map((offset, p) => (offset === undefined ? offset : ((offset - BigInt(parts[p]!)) as T)));
}

/** The observation that would have been made a little earlier, at these rates. */
function earlier(observation: Observation, sampled: Map<string, SnapshotTopic>): Observation {
  const topics = new Map<string, TopicState>();
  for (const { name, rate, shares } of sampled.values()) {
    const topic = observation.topics.get(name);
    if (!topic) continue;
    const end = rewound(topic.end, (rate * SPAN) / 1000, shares);
    topics.set(name, { ...topic, end, start: end.map(() => LONG_BEFORE), past: undefined });
  }
  const groups = [...observation.groups].map(([name, group]) => {
    const commits = [...group.commits].map(([topic, offsets]) => {
      const { rate = 0, consumeRate = rate, shares } = sampled.get(topic) ?? {};
      return [topic, rewound(offsets, (consumeRate * SPAN) / 1000, shares)] as const;
    });
    return [name, { ...group, commits: new Map(commits) }] as const;
  });
  return { ...observation, now: observation.now - SPAN, topics, groups: new Map(groups) };
}

/**
 * Gives an observation the rates of a snapshot, in the forms that the core measures. A live plan takes its rates this
 * way too, from its own snapshot, so that the two cannot differ.
 */
export function replay(pipeline: Pipeline, seen: Observation, snapshot: Snapshot, saved: History = emptyHistory()) {
  const topics = new Map(seen.topics);
  for (const entry of snapshot.topics) {
    const topic = topics.get(entry.name);
    if (!topic) continue;
    const { rate, sustainedRate = rate } = entry;
    const offsets = rewound(topic.end, (sustainedRate * WINDOWS.sustained) / 1000);
    const past = [{ time: seen.now - WINDOWS.sustained, offsets }];
    topics.set(entry.name, wasSampled(entry) ? { ...topic, past } : { ...topic, statedRate: rate });
  }
  const observation = { ...seen, topics };
  const learned = new Map(snapshot.groups.flatMap(({ name, learned }) => (learned ? [[name, learned] as const] : [])));
  const history = { ...saved, memory: { ...saved.memory, learned } };
  const sampled = new Map(snapshot.topics.filter(wasSampled).map((topic) => [topic.name, topic]));
  if (sampled.size === 0) return { observation, history };
  const before = { pipeline, observation: earlier(observation, sampled), timing: timingAt() };
  return { observation, history: measure(history, before).history };
}
