import { type Finding, plural } from '../core/model/findings.js';
import { keyOf } from '../core/model/neighbours.js';
import { printable, table } from './output.js';

export interface Audited {
  name: string;
  namespace?: string;
  findings: Finding[];
}

const countOf = (findings: Finding[], wanted: Finding['severity']) =>
  findings.filter(({ severity }) => severity === wanted).length;

function summary(pipelines: Audited[]): string {
  const all = pipelines.flatMap(({ findings }) => findings);
  return `${plural(pipelines.length, 'pipeline')}: ${plural(countOf(all, 'error'), 'error')}, ${plural(countOf(all, 'warning'), 'warning')}.`;
}

const cellsOf = ({ severity, code, message }: Finding) => [severity, code, message];

export function auditTable(pipelines: Audited[]): string {
  const rows = pipelines.flatMap(({ findings, ...metadata }) =>
    (findings.length > 0 ? findings.map(cellsOf) : [['ok', '', '']]).map((cells) => [keyOf({ metadata }), ...cells]),
  );
  const lines = rows.length > 0 ? [...table([['PIPELINE', 'SEVERITY', 'CODE', 'MESSAGE'], ...rows]), ''] : [];
  return [...lines, `${summary(pipelines)}\n`].join('\n');
}

const escaped = (text: string) => printable(text).replace(/[\\`*_[\]<>|&~$]/g, '\\$&');

const markdownTable = (heads: string[], rows: string[][]) =>
  [heads, heads.map(() => '---'), ...rows].map((row) => `| ${row.map(escaped).join(' | ')} |`).join('\n');

export function auditMarkdown(pipelines: Audited[], now: Date): string {
  const overview = pipelines.map(({ findings, ...metadata }) => [
    keyOf({ metadata }),
    String(countOf(findings, 'error')),
    String(countOf(findings, 'warning')),
  ]);
  const details = pipelines.flatMap(({ findings, ...metadata }) => [
    `## ${escaped(keyOf({ metadata }))}`,
    findings.length > 0 ? markdownTable(['Severity', 'Code', 'Finding'], findings.map(cellsOf)) : 'No findings.',
  ]);
  const head = [`# Pipeline audit, ${now.toISOString().slice(0, 10)}`, summary(pipelines)];
  const body = pipelines.length > 0 ? [markdownTable(['Pipeline', 'Errors', 'Warnings'], overview), ...details] : [];
  return `${[...head, ...body].join('\n\n')}\n`;
}
