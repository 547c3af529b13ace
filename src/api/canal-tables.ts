import { RE2JS } from 're2js';
import { z } from 'zod';
import { topicName } from './fields.js';

/** Text that goes into one of Canal's properties, which Spring trims and expands. */
export const canalText = (max: number) =>
  z
    .string()
    .min(1)
    .max(max)
    .refine((text) => !/[$#]\{/.test(text), 'cannot hold "${" or "#{", which Canal would expand')
    .refine((text) => text === text.trim() && !/\p{Cc}/u.test(text), 'cannot hold a control character or outer spaces');

function hasOuterAlternative(pattern: string): boolean {
  let depth = 0;
  for (const character of pattern.replace(/\\.|\[(\\.|[^\]\\])*\]/g, '')) {
    if (character === '|' && depth === 0) return true;
    depth += Number(character === '(') - Number(character === ')');
  }
  return false;
}

/** Why Canal would take a table pattern for something else than it says. */
export function misreadPattern(pattern: string): string | undefined {
  if (/[,;:]/.test(pattern))
    return 'cannot hold "," ";" or ":", at which Canal splits it: give one entry for each pattern';
  if (pattern.includes('\\\\'))
    return 'has a doubled backslash, as in a properties file: write one, as in shop\\.orders';
  if (!pattern.includes('\\.')) return 'must have "\\." between database and table, as in shop\\.orders or shop\\..*';
  if (/\(\?|\\[^\WdDwWsS]/.test(pattern)) return 'can use no "(?" and, of the escaped letters, only \\d, \\w and \\s';
  if (hasOuterAlternative(pattern)) return 'must have its "|" in brackets, as in shop\\.(orders|items)';
  try {
    RE2JS.compile(pattern);
    return undefined;
  } catch (error) {
    return `must be a regular expression such as shop\\.orders_.* (${(error as Error).message})`;
  }
}

/** `database.table`, if the pattern stands for that one table. */
export const literalTable = (pattern: string) =>
  /^(\\\W|[^\\.*+?()[\]{}|^$])+$/.test(pattern) ? pattern.replace(/\\(.)/g, '$1') : undefined;

const table = z
  .strictObject({
    match: canalText(512)
      .superRefine((pattern, context) => {
        const fault = misreadPattern(pattern);
        if (fault) context.addIssue(fault);
      })
      .describe('A regular expression for the whole of database.table, blind to case. The first that matches wins.'),
    topic: topicName
      .refine((name) => !name.includes('.'), 'cannot hold ".", which Canal would rewrite to "_": use "-" or "_"')
      .describe('The topic for its rows, created when missing. An entry of that name under topics tunes it.'),
    excludeColumns: z
      .array(canalText(64).refine((name) => !/[,:/]/.test(name), 'cannot hold "," ":" or "/", at which Canal splits'))
      .max(4096)
      .optional()
      .describe('Columns that never leave Canal. Never list a column of the primary key.'),
  })
  .refine(({ match, excludeColumns }) => !excludeColumns?.length || literalTable(match) !== undefined, {
    path: ['excludeColumns'],
    message: 'needs a match for exactly one table, such as shop\\.orders: Canal would ignore it for a pattern',
  });
export type CanalTable = z.output<typeof table>;

export const canalTables = z
  .array(table)
  .min(1)
  .max(500)
  .superRefine((tables, context) => {
    const seen = new Set<string>();
    tables.forEach(({ match }, index) => {
      if (seen.has(match.toLowerCase()))
        context.addIssue({ code: 'custom', path: [index, 'match'], message: 'is listed twice: keep one entry' });
      seen.add(match.toLowerCase());
    });
  });
