import { parse, SyntaxError as GrammarError } from './parser.generated.js';
import type { Plugin, Scalar, Section, Statement } from './tree.js';

export * from './tree.js';

export const MAX_CONFIG_LENGTH = 2 * 1024 * 1024;
export const MAX_NESTING = 64;

/** Lines and columns count from 1. */
export class ConfigSyntaxError extends Error {
  constructor(
    readonly line: number,
    readonly column: number,
    readonly problem: string,
  ) {
    super(`line ${line}, column ${column}: ${problem}`);
  }
}

/** Parses a whole file, or throws a ConfigSyntaxError. `comments` receives each comment's start and end. */
export const parseConfig = (text: string, comments?: Map<number, number>) => run<Section[]>('Config', text, comments);

/** Parses what stands between the braces of a `filter` or `output` section, or throws a ConfigSyntaxError. */
export const parseBody = (text: string) => run<Statement[]>('Body', text);

/** Says what is wrong unless `text` parses inside `<kind> {\n` and `\n}` without closing that block. */
export function checkBlock(kind: 'filter' | 'output', text: string): string | undefined {
  const problem = problemOf(() => parseBody(text));
  return problem && /^\s*(input|filter|output)\s*\{/.test(text)
    ? `${problem}; give only what stands inside ${kind} { }`
    : problem;
}

/** Says what is wrong unless `text` is one codec, such as `json` or `line { format => "x" }`. */
export function checkCodec(text: string): string | undefined {
  return problemOf(() => run<Plugin | Scalar>('Codec', text));
}

function problemOf(attempt: () => unknown): string | undefined {
  try {
    attempt();
    return undefined;
  } catch (error) {
    if (error instanceof ConfigSyntaxError) return error.message;
    throw error;
  }
}

type Expectation = { type: 'literal'; text: string } | { type: 'other'; description: string } | { type: 'end' };
interface Failure {
  message: string;
  expected: Expectation[] | null;
  found: string | null;
  location: { start: { line: number; column: number } };
}

function run<T>(startRule: string, text: string, comments?: Map<number, number>): T {
  if (text.length > MAX_CONFIG_LENGTH) {
    throw new ConfigSyntaxError(1, 1, `${text.length} characters are more than the limit of ${MAX_CONFIG_LENGTH}`);
  }
  try {
    return parse(text, { startRule, comments, maxDepth: MAX_NESTING }) as T;
  } catch (error) {
    if (!(error instanceof GrammarError)) throw error;
    const failure = error as unknown as Failure;
    throw new ConfigSyntaxError(failure.location.start.line, failure.location.start.column, describe(failure));
  }
}

function describe({ message, expected, found }: Failure): string {
  if (!expected) return message;
  const names = new Set(
    expected.map((e) => (e.type === 'literal' ? `"${e.text}"` : e.type === 'end' ? 'the end' : e.description)),
  );
  // Space may stand almost anywhere, and a name may always be quoted.
  if (names.size > 1) names.delete('a space');
  if (names.has('a name')) names.delete('a string');
  const wanted = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format([...names].sort());
  return `expected ${wanted}, found ${describeFound(found)}`;
}

function describeFound(found: string | null): string {
  if (found === null) return 'the end of the text';
  // A letter or digit could be part of an unquoted password, and the column already points at it.
  if (/^[A-Za-z0-9]$/.test(found)) return 'a word';
  if (/^[!-~]$/.test(found)) return JSON.stringify(found);
  return `the character U+${found.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;
}
