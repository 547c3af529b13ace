import { Composer, type CST, type Document, isCollection, isMap, isNode, isScalar, Lexer } from 'yaml';
import { LineCounter, Parser, type Tags, visit } from 'yaml';
import type { Path } from '../api/openapi.js';
import type { Issue } from '../api/parse.js';
import { InputError } from './errors.js';
import { labelOf, readText } from './read-text.js';

export const FILE_LIMITS = { bytes: 8 * 2 ** 20, depth: 64, aliases: 100, items: 100_000 };

export interface YamlDocument {
  value: unknown;
  /** file:line:column of the value at this path, or of its nearest parent in the file. */
  locate(path: Path): string;
}

type Locate = (offset: number) => string;

/** Kubernetes reads YAML 1.1, where `yes` is true, but leaves dates and `12:30` as text. */
const asKubernetes = (tags: Tags) =>
  tags.filter((tag) => typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || tag.format === 'TIME'));

/** Feeds the parser by hand, to stop at the first token that is nested too deep, or is one too many in its list. */
function* tokensOf(text: string, lines: LineCounter, at: Locate): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the current scalar.
    if (parser.stack.length > FILE_LIMITS.depth + 2)
      throw new InputError(`${at(parser.offset)}: is nested deeper than the limit of ${FILE_LIMITS.depth} levels`);
    if (parser.stack.some((token) => 'items' in token && token.items.length > FILE_LIMITS.items))
      throw new InputError(
        `${at(parser.offset)}: has more than the limit of ${FILE_LIMITS.items} items in one list or map`,
      );
  }
  yield* parser.end();
}

/** The library's own check for repeated keys takes quadratic time, and so does resolving many aliases. */
function checkKeysAndAliases(document: Document, at: Locate): void {
  let aliases = 0;
  visit(document, {
    Alias(_, { range, source }, parents) {
      if (parents.some((parent) => isCollection(parent) && parent.anchor === source))
        throw new InputError(`${at(range?.[0] ?? 0)}: the anchor ${source} holds itself: remove this alias`);
      if (++aliases > FILE_LIMITS.aliases)
        throw new InputError(`${at(range?.[0] ?? 0)}: has more than the limit of ${FILE_LIMITS.aliases} aliases`);
    },
    Map(_, { items, range }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (isCollection(key))
          throw new InputError(
            `${at(range?.[0] ?? 0)}: a key must be text; if this is a {{ template }}, render it first`,
          );
        if (!isScalar(key)) continue;
        if (seen.has(key.value))
          throw new InputError(`${at(key.range?.[0] ?? 0)}: ${key.source} is given twice: keep one`);
        seen.add(key.value);
      }
    },
  });
}

function offsetOf(document: Document, path: Path): number {
  const parent = document.getIn(path.slice(0, -1), true);
  const key = isMap(parent) && parent.items.find((item) => isScalar(item.key) && item.key.value === path.at(-1))?.key;
  const node = key || document.getIn(path, true);
  if (isNode(node) && node.range) return node.range[0];
  return path.length > 0 ? offsetOf(document, path.slice(0, -1)) : 0;
}

function valueOf(document: Document.Parsed, text: string, at: Locate): unknown {
  const [error] = document.errors;
  // Text pasted from a web page has these, and the parser's own message would not lead to them.
  const pasted = error ? text.slice(...error.pos).search(/[\u00a0\u3000]/) : -1;
  if (error && pasted >= 0)
    throw new InputError(`${at(error.pos[0] + pasted)}: has a no-break or full-width space: type a plain space`);
  if (error) throw new InputError(`${at(error.pos[0])}: is not valid YAML: ${error.message}`);
  checkKeysAndAliases(document, at);
  try {
    return document.toJS({ maxAliasCount: FILE_LIMITS.aliases + 1 });
  } catch (cause) {
    throw new InputError(`${at(document.range[0])}: is not valid YAML: ${(cause as Error).message}`);
  }
}

/** The documents of a YAML or JSON file, less the blank ones. */
export async function readYaml(file: string): Promise<YamlDocument[]> {
  const text = await readText(file, FILE_LIMITS.bytes);
  const lines = new LineCounter();
  const at = (offset: number) => `${labelOf(file)}:${lines.linePos(offset).line}:${lines.linePos(offset).col}`;
  const composer = new Composer({ version: '1.1', customTags: asKubernetes, uniqueKeys: false });
  const documents: YamlDocument[] = [];
  for (const document of composer.compose(tokensOf(text, lines, at))) {
    const value = valueOf(document, text, at);
    if (value !== null) documents.push({ value, locate: (path) => at(offsetOf(document, path)) });
  }
  return documents;
}

export const refusalOf = (document: YamlDocument, issues: Issue[]) =>
  new InputError(
    issues.map(({ path, field, message }) => `${document.locate(path)}: ${field || 'the file'}: ${message}`).join('\n'),
  );
