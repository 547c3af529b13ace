import type { Attribute, Plugin, Value } from '../../api/logstash-syntax/index.js';
import type { Config } from './config.js';
import type { Context } from './context.js';
import type { Place } from './source.js';

const textsOf = (value: Value): string[] =>
  'text' in value ? [value.text] : 'items' in value ? value.items.flatMap(textsOf) : [];

/** Reads a plugin's options and remembers which were read, so that none is dropped unnoticed. */
export class Options {
  private readonly taken = new Set<string>();
  private readonly byName = new Map<string, Attribute[]>();

  constructor(
    readonly config: Config,
    readonly plugin: Plugin,
    private readonly context: Context,
  ) {
    for (const attribute of plugin.attributes) {
      if (!this.byName.get(attribute.name)?.push(attribute)) this.byName.set(attribute.name, [attribute]);
    }
  }

  /** Logstash joins the values of an option that is given twice. */
  all(name: string): Attribute[] {
    this.taken.add(name);
    return this.byName.get(name) ?? [];
  }

  /** Where the option stands, or the plugin if it is not given. */
  place(name = ''): Place {
    const attribute = this.byName.get(name)?.[0];
    return this.config.source.at((attribute ?? this.plugin).start);
  }

  /** With `${NAME}` as written. */
  written(name: string): string[] {
    return this.all(name).flatMap(({ value }) => textsOf(value));
  }

  list(name: string): string[] {
    const place = this.place(name);
    return this.written(name).flatMap((written) => {
      const text = this.context.expand(written, place);
      // "[${NAME}]" is how Logstash takes a list from one variable.
      return text !== written && /^\[[^\]]*\]$/.test(text)
        ? text
            .slice(1, -1)
            .split(',')
            .map((item) => item.replace(/["']/g, '').trim())
        : text;
    });
  }

  text(name: string): string | undefined {
    const texts = this.written(name);
    return texts.length > 0 ? this.context.expand(texts.join(','), this.place(name)) : undefined;
  }

  /** For advice only: the value as written, which leaves a variable unexpanded. */
  peek(name: string): string | undefined {
    const attribute = this.byName.get(name)?.at(-1);
    return attribute && textsOf(attribute.value).join(',');
  }

  rest(): { name: string; place: Place }[] {
    return this.plugin.attributes
      .filter(({ name }) => !this.taken.has(name))
      .map(({ name, start }) => ({ name, place: this.config.source.at(start) }));
  }
}
