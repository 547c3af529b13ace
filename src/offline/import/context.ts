import type { SecretRef } from '../../api/fields.js';
import { finding } from '../../core/model/findings.js';
import { type Place, Report } from './source.js';

/** `${NAME}` or `${NAME:default}`, as Logstash expands them. */
export const VARIABLE = /\$\{([A-Za-z_.][A-Za-z0-9_.]{0,200})(?::([^}]{0,500}))?\}/g;

/** What every part of one import shares. */
export class Context {
  readonly report = new Report();
  readonly secrets = new SecretKeys();
  /** Variables that the manifest cannot do without, and whose values nobody gave. */
  readonly unset = new Map<string, Place>();

  constructor(
    readonly env: ReadonlyMap<string, string>,
    readonly hasCanal: boolean,
  ) {}

  canExpand(text: string): boolean {
    return [...text.matchAll(VARIABLE)].every(([, name, fallback]) => this.env.has(name!) || fallback !== undefined);
  }

  expand(text: string, place: Place): string {
    return text.replace(VARIABLE, (whole, name: string, fallback?: string) => {
      const given = this.env.get(name);
      if (given !== undefined) return given;
      if (fallback === undefined) {
        this.unset.set(name, place);
        return whole;
      }
      this.noteDefault(name, place);
      return fallback;
    });
  }

  noteDefault(name: string, place: Place): void {
    const message = `The default of \${${name}} is used. If your pods set ${name}, import with --env ${name}=VALUE.`;
    this.report.add(place, finding('VariableDefaultUsed', 'warning', message));
  }
}

/** The keys of the one Secret that takes the place of every credential in the files. */
export class SecretKeys {
  private readonly byValue = new Map<string, { ref: SecretRef; what: string; place: Place }>();
  private readonly uses = new Map<string, number>();
  private readonly values = new Set<string>();

  /** Equal values share a key, and different ones are numbered. The name is filled in by `finish`. */
  ref(key: string, value: string, what: string, place: Place): SecretRef {
    const id = `${key}\n${value}`;
    let entry = this.byValue.get(id);
    if (!entry) {
      const count = (this.uses.get(key) ?? 0) + 1;
      this.uses.set(key, count);
      entry = { ref: { name: '', key: count > 1 ? `${key}__${count}` : key }, what, place };
      this.byValue.set(id, entry);
    }
    this.remember(value);
    return entry.ref;
  }

  /** A value to keep out of comments too. Striking out a plain word such as `elastic` would only give it away. */
  remember(value: string): void {
    if (value.length >= 4 && !/^[a-z]{1,9}$/.test(value)) this.values.add(value);
  }

  isSecret(word: string): boolean {
    return this.values.has(word);
  }

  finish(name: string, report: Report): void {
    for (const { ref, what, place } of this.byValue.values()) {
      ref.name = name;
      report.add(place, finding('SecretNeeded', 'warning', `Put ${what} in key ${ref.key} of Secret ${name}.`));
    }
  }
}
