import {
  type Attribute,
  ConfigSyntaxError,
  parseConfig,
  type Plugin,
  pluginsOf,
  type Scalar,
  type Section,
  type SectionKind,
  type Span,
  type Statement,
  type Value,
} from '../../api/logstash-syntax/index.js';
import { ImportError, type Source } from './source.js';

export interface Edit extends Span {
  text: string;
}

/** One parsed file, and the changes to make to its text as it is carried over. */
export interface Config {
  source: Source;
  sections: Section[];
  comments: Span[];
  edits: Edit[];
}

export function readConfig(source: Source): Config {
  const comments = new Map<number, number>();
  try {
    const sections = parseConfig(source.text, comments);
    return { source, sections, comments: [...comments].map(([start, end]) => ({ start, end })), edits: [] };
  } catch (error) {
    if (!(error instanceof ConfigSyntaxError)) throw error;
    const place = { file: source.path, line: source.linesBefore + error.line, column: error.column };
    const rest = source.text.split('\n')[error.line - 1]?.slice(error.column - 1);
    const hint = rest?.startsWith('${') ? ': a variable goes in quotes, as in "${NAME}"' : '';
    throw new ImportError(error.problem + hint, place);
  }
}

export const bodyOf = (config: Config, kind: SectionKind) =>
  config.sections.flatMap((section) => (section.kind === kind ? section.body : []));

export const pluginsIn = (configs: Config[], kind: SectionKind) =>
  configs.flatMap((config) => pluginsOf(bodyOf(config, kind)).map((plugin) => ({ config, plugin })));

/** A piece of text in a body, with the plugin, the option and the innermost hash key that it stands under. */
export interface Leaf {
  scalar: Scalar;
  plugin?: Plugin;
  option?: Attribute;
  key?: Attribute;
}

export function leavesOf(body: Statement[]): Leaf[] {
  const leaves: Leaf[] = [];
  const visit = (value: Value, plugin?: Plugin, option?: Attribute, key?: Attribute): void => {
    if ('text' in value) leaves.push({ scalar: value, plugin, option, key });
    else if ('items' in value) for (const item of value.items) visit(item, plugin, option, key);
    else if ('entries' in value) for (const entry of value.entries) visit(entry.value, plugin, option, entry);
    else for (const attribute of value.attributes) visit(attribute.value, value, attribute);
  };
  const walk = (statement: Statement): void => {
    if (statement.type === 'plugin') return visit(statement);
    for (const arm of statement.arms) {
      arm.operands.forEach((operand) => visit(operand));
      arm.body.forEach(walk);
    }
  };
  body.forEach(walk);
  return leaves;
}

/** The index of the first of `spans`, which are in order, that starts at or after `offset`. */
function firstFrom(spans: Span[], offset: number): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle]!.start < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Gives any span's text with the edits made so far. Of two edits that overlap, the outer one wins. */
export function editedText({ source, edits }: Config): (span: Span) => string {
  const sorted = edits.toSorted((a, b) => a.start - b.start || b.end - a.end);
  return ({ start, end }) => {
    let [text, done] = ['', start];
    for (const edit of sorted.slice(firstFrom(sorted, start), firstFrom(sorted, end))) {
      if (edit.start < done || edit.end > end) continue;
      text += source.text.slice(done, edit.start) + edit.text;
      done = edit.end;
    }
    return text + source.text.slice(done, end);
  };
}

/** Whether an offset lies in one of `spans`, which are in order and do not overlap. */
export const isWithin = (spans: Span[], offset: number) => (spans[firstFrom(spans, offset + 1) - 1]?.end ?? 0) > offset;
