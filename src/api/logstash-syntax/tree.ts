/** Offsets into the parsed text; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

export type SectionKind = 'input' | 'filter' | 'output';

export interface Section extends Span {
  type: 'section';
  kind: SectionKind;
  /** The offset just after the opening brace. */
  inside: number;
  body: Statement[];
}

export type Statement = Plugin | Branch;

export interface Plugin extends Span {
  type: 'plugin';
  name: string;
  attributes: Attribute[];
}

/** A plugin's option, or an entry of a hash. */
export interface Attribute extends Span {
  type: 'attribute';
  name: string;
  value: Value;
}

export interface Branch extends Span {
  type: 'branch';
  /** `if`, each `else if`, and `else`, which has no operands. */
  arms: { operands: Value[]; body: Statement[] }[];
}

/** `text` is as written, without the quotes or slashes around it: backslashes and `${NAME}` stay. */
export interface Scalar extends Span {
  type: 'string' | 'bareword' | 'number' | 'regex' | 'selector';
  text: string;
}

export type Value =
  | Scalar
  | Plugin
  | (Span & { type: 'array'; items: Value[] })
  | (Span & { type: 'hash'; entries: Attribute[] })
  | (Span & { type: 'call'; name: string; items: Value[] });

/** Every plugin of a body, in the order written, inside conditionals too. */
export function pluginsOf(body: Statement[]): Plugin[] {
  return body.flatMap((statement) =>
    statement.type === 'plugin' ? statement : statement.arms.flatMap((arm) => pluginsOf(arm.body)),
  );
}
