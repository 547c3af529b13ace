/** Logstash syntax that is written as it stands. */
export interface Raw {
  raw: string;
}
export type Options = Record<string, string | number | boolean | string[] | Raw | undefined>;

/** Logstash strings have no escapes. The schema has refused whatever neither kind of quote can hold. */
export const quoted = (text: string) => (text.includes('"') ? `'${text}'` : `"${text}"`);

function value(option: NonNullable<Options[string]>): string {
  if (typeof option === 'string') return quoted(option);
  if (!Array.isArray(option)) return typeof option === 'object' ? option.raw : String(option);
  const items = option.map(quoted);
  return items.length > 3 ? `[\n      ${items.join(',\n      ')}\n    ]` : `[${items.join(', ')}]`;
}

/** One plugin, indented for its place in a section. Undefined options are left out. */
export function plugin(name: string, options: Options): string {
  const lines = Object.entries(options).flatMap(([key, option]) =>
    option === undefined ? [] : [`    ${key} => ${value(option)}`],
  );
  return [`  ${name} {`, ...lines, '  }'].join('\n');
}

/** The body is never re-indented, which would change a string that spans lines. */
export const section = (kind: 'input' | 'filter' | 'output', body: string | undefined) =>
  body?.trim() ? `${kind} {\n${body}\n}\n` : '';
