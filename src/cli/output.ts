import { stringify } from 'yaml';
import type { Finding } from '../core/model/findings.js';
import { EXIT } from './errors.js';

/** Kubernetes reads YAML 1.1, in which `yes` and `1_000` need quotes. */
export const yamlOf = (value: unknown) =>
  stringify(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 });

export const dataText = (format: string, value: unknown) =>
  format === 'json' ? `${JSON.stringify(value, null, 2)}\n` : yamlOf(value);

export const findingData = ({ code, severity, message }: Finding) => ({ code, severity, message });

export function exitBy(findings: Finding[]): void {
  if (findings.some(({ severity }) => severity === 'error')) process.exitCode = EXIT.failure;
}

/** Client ids and peak names are other people's text, and must not steer a terminal. */
export const printable = (text: string) => text.replace(/\p{Cc}/gu, ' ');

/** A sentence after a lead, with a hanging indent where a terminal would break it. */
export function hanging(lead: string, sentence: string): string {
  const width = Math.max(40, (process.stdout.columns || Infinity) - lead.length - 1);
  const lines = [''];
  for (const word of printable(sentence).split(' ')) {
    const line = lines.at(-1)!;
    if (line && line.length + word.length >= width) lines.push(word);
    else lines[lines.length - 1] = line ? `${line} ${word}` : word;
  }
  return lead + lines.join(`\n${' '.repeat(lead.length)}`);
}

/** Aligned columns, of which the last may be long. */
export function table(rows: string[][], indent = ''): string[] {
  const widths = rows[0]!.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]!.length), 0));
  return rows.map((row) => {
    const lead = row.slice(0, -1).map((cell, column) => `${printable(cell).padEnd(widths[column]!)}  `);
    return hanging(indent + lead.join(''), row.at(-1)!).trimEnd();
  });
}
