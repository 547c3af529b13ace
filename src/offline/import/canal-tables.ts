import { RE2JS } from 're2js';
import { type CanalTable, literalTable, misreadPattern } from '../../api/canal-tables.js';
import type { Destination } from './canal-files.js';

export const KEYS = {
  topic: 'canal.mq.topic',
  routes: 'canal.mq.dynamicTopic',
  include: 'canal.instance.filter.regex',
  exclude: 'canal.instance.filter.black.regex',
  columns: 'canal.instance.filter.black.field',
};

/** A setting that `canal.tables` cannot say. */
export interface Obstacle {
  key: string;
  why: string;
}

const EVERY_TABLE = '.*\\..*';
const MOST_PATTERNS = 500;

const itemsOf = (text = '') =>
  text
    .split(/[,;]/)
    .map((item) => item.trim())
    .filter(Boolean);

/** Users write `shop.orders` and `.*`, and a properties file turns `shop\.orders` into the former. */
const asPattern = (item: string) =>
  item === '.*' || item === '.*..*' ? EVERY_TABLE : item.replace(/^([\w-]+)\.([\w-]+|\.\*|[\w-]+\.\*)$/, '$1\\.$2');

interface Route {
  match: string;
  /** Where it is not given, Canal names the topic after the table that matched, or after its database. */
  topic?: string;
  byDatabase: boolean;
}

const topicNamed = (name: string) => name.toLowerCase().replaceAll('.', '_');

/** Each `[topic:]pattern` of dynamicTopic, in the order that Canal tries them: tables, then databases. */
function routesOf(destination: Destination): Route[] {
  const routes = itemsOf(destination.peek(KEYS.routes)).map((item) => {
    const [written = '', topic] = item.split(':').reverse();
    const byDatabase = written === '.*' || !asPattern(written).includes('\\.');
    const name = literalTable(byDatabase ? written : asPattern(written));
    return {
      match: byDatabase ? `${written}\\..*` : asPattern(written),
      topic: topic?.replaceAll('.', '_') ?? (name && topicNamed(name)),
      byDatabase,
    };
  });
  return routes.sort((a, b) => Number(a.byDatabase) - Number(b.byDatabase));
}

/** The topics that the files name. Canal may write to others, named after the tables that it meets. */
export function topicsOf(destination: Destination): { named: string[]; complete: boolean } {
  const routes = routesOf(destination);
  const topic = destination.peek(KEYS.topic);
  const all = [routes.length > 0 ? topic?.replaceAll('.', '_') : topic, ...routes.map((route) => route.topic)];
  return { named: all.filter((name) => name !== undefined), complete: routes.every((route) => route.topic) };
}

/** The entries that send the same rows to the same topics, or what stands in the way. */
export function tablesOf(destination: Destination): CanalTable[] | Obstacle {
  const included = itemsOf(destination.peek(KEYS.include) ?? EVERY_TABLE).map(asPattern);
  const routes = routesOf(destination);
  if (included.length + routes.length > MOST_PATTERNS)
    return { key: KEYS.include, why: `has more than ${MOST_PATTERNS} patterns` };
  for (const [key, patterns] of [
    [KEYS.include, included],
    [KEYS.routes, routes.map(({ match }) => match)],
  ] as const) {
    const fault = patterns
      .map((pattern) => (pattern.length > 512 ? 'is too long' : misreadPattern(pattern)))
      .find(Boolean);
    if (fault) return { key, why: `has a pattern that ${fault}` };
  }
  // The shipped value leaves out replication's own bookkeeping, which MySQL does not log as rows.
  if (itemsOf(destination.peek(KEYS.exclude)).some((item) => !/^mysql\\?\.slave_\.\*$/.test(item))) {
    return { key: KEYS.exclude, why: 'leaves tables out, and canal.tables can only list those to follow' };
  }

  const fallback = destination.peek(KEYS.topic);
  const tables: CanalTable[] = [];
  for (const pattern of included) {
    const routed = route(pattern, routes, routes.length > 0 ? fallback?.replaceAll('.', '_') : fallback);
    if (!routed)
      return { key: routes.length > 0 ? KEYS.routes : KEYS.topic, why: `does not name one topic for ${pattern}` };
    tables.push(...routed);
  }
  return withColumns(tables, itemsOf(destination.peek(KEYS.columns)));
}

const covers = (pattern: string, table: string) => RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE).matches(table);

/** The database of a pattern such as `shop\..*`. */
const databaseOf = (pattern: string) => /^([\w-]+)\\\./.exec(pattern)?.[1]?.toLowerCase();

/** Whether a route matches every table that a pattern of the filter does. */
function takesAll(match: string, pattern: string): boolean {
  const table = literalTable(pattern);
  return table ? covers(match, table) : [pattern, EVERY_TABLE, `${databaseOf(pattern)}\\..*`].includes(match);
}

function route(pattern: string, routes: Route[], fallback?: string): CanalTable[] | undefined {
  const table = literalTable(pattern);
  const entries: CanalTable[] = [];
  for (const { match, topic, byDatabase } of routes) {
    if (takesAll(match, pattern)) {
      const name = topic ?? (table && topicNamed(byDatabase ? table.split('.')[0]! : table));
      return name ? [...entries, { match: pattern, topic: name }] : undefined;
    }
    const [ours, theirs, routed] = [databaseOf(pattern), databaseOf(match), literalTable(match)];
    if (table || (ours && theirs && ours !== theirs) || (routed && !covers(pattern, routed))) continue;
    // Two patterns may overlap in part, which no single entry can say.
    if (!topic || !(routed || pattern === EVERY_TABLE || pattern === `${theirs}\\..*`)) return undefined;
    entries.push({ match, topic });
  }
  return fallback ? [...entries, { match: pattern, topic: fallback }] : undefined;
}

function withColumns(tables: CanalTable[], lists: string[]): CanalTable[] | Obstacle {
  if (lists.length > MOST_PATTERNS) return { key: KEYS.columns, why: `has more than ${MOST_PATTERNS} tables` };
  const narrowed = lists.flatMap((list) => {
    const [table = '', columns = ''] = list.split(':');
    const topic = tables.find(({ match }) => covers(match, table))?.topic;
    return topic ? { match: RE2JS.quote(table), topic, excludeColumns: columns.split('/') } : [];
  });
  const seen = new Set<string>();
  return [...narrowed, ...tables].filter(
    ({ match }) => !seen.has(match.toLowerCase()) && seen.add(match.toLowerCase()),
  );
}
