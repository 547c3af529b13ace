import { RE2JS } from 're2js';
import { canalTopicsOf } from '../../api/canal.js';
import type { Spec } from '../../api/pipeline.js';
import type { TopicRule } from '../../api/topics.js';
import { literalStart, PrefixIndex } from './prefixes.js';
import type { Observation } from './observation.js';

/** Kafka's own, and by convention those of its neighbours, such as `_schemas`. */
const isInternal = (topic: string) => topic.startsWith('__') || topic === '_schemas' || topic.startsWith('_confluent');

export interface TopicMatcher {
  /** Topics given by name, which are created when missing. */
  named: string[];
  hasPatterns: boolean;
  ruleOf(topic: string): TopicRule | undefined;
}

const matchers = new WeakMap<Spec, TopicMatcher>();

/** Says which rule governs a topic: a name beats a pattern, and among patterns the first wins. */
export function matcherOf(spec: Spec): TopicMatcher {
  let matcher = matchers.get(spec);
  if (!matcher) matchers.set(spec, (matcher = compile([...spec.topics, ...canalRules(spec)])));
  return matcher;
}

/** These come last, so that each replaces the user's entry of its name, whose fields it keeps. */
const canalRules = (spec: Spec): TopicRule[] =>
  canalTopicsOf(spec).map((name) => ({
    ...spec.topics.find((rule) => rule.name === name),
    name,
    ordering: 'Key',
    format: 'CanalFlat',
    canal: true,
  }));

function compile(rules: TopicRule[]): TopicMatcher {
  const byName = new Map(rules.flatMap((rule) => (rule.name ? [[rule.name, rule] as const] : [])));
  const patterns = rules.flatMap((rule) =>
    rule.pattern
      ? [{ rule, include: RE2JS.compile(rule.pattern), exclude: (rule.exclude ?? []).map((e) => RE2JS.compile(e)) }]
      : [],
  );
  const byStart = new PrefixIndex<number>();
  patterns.forEach(({ rule }, place) => byStart.add(literalStart(rule.pattern!), place));
  const candidatesFor = (topic: string) =>
    byStart
      .matching(topic)
      .sort((a, b) => a - b)
      .map((place) => patterns[place]!);
  // Each pass asks about the pipeline's own topics many times. Those of the whole cluster would be too many to keep.
  const matched = new Map<string, TopicRule>();
  const byPattern = (topic: string) => {
    const rule =
      matched.get(topic) ??
      candidatesFor(topic).find(
        ({ include, exclude }) => include.matches(topic) && !exclude.some((e) => e.matches(topic)),
      )?.rule;
    if (rule) matched.set(topic, rule);
    return rule;
  };
  return {
    named: [...byName.keys()],
    hasPatterns: patterns.length > 0,
    ruleOf: (topic) => byName.get(topic) ?? (isInternal(topic) ? undefined : byPattern(topic)),
  };
}

/** The pipeline's topics, in name order: the named ones, existing or not, and the existing ones that match. */
export function resolveTopics(spec: Spec, existing: Iterable<string>): Map<string, TopicRule> {
  const matcher = matcherOf(spec);
  const resolved = new Map<string, TopicRule>();
  for (const name of [...new Set([...matcher.named, ...existing])].sort()) {
    const rule = matcher.ruleOf(name);
    if (rule) resolved.set(name, rule);
  }
  return resolved;
}

/** Kafka has said that there is no such topic. */
export const isAbsent = ({ topics, leaderless }: Observation, name: string) =>
  !topics.has(name) && !leaderless?.includes(name);
