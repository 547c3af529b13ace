import { LineCounter } from 'yaml';
import type { Finding } from '../../core/model/findings.js';

export interface Place {
  file: string;
  line: number;
  column?: number;
}

export const formatPlace = ({ file, line, column }: Place) => [file, line, column].filter(Boolean).join(':');

/** The files cannot become a manifest, and the message says why. */
export class ImportError extends Error {
  constructor(message: string, place?: Place) {
    super(place ? `${formatPlace(place)}: ${message}` : message);
  }
}

/** A file's text, or the part of one that follows `linesBefore`. */
export class Source {
  readonly text: string;
  private readonly lines = new LineCounter();

  constructor(
    readonly path: string,
    text: string,
    readonly linesBefore = 0,
  ) {
    this.text = text.replaceAll('\r\n', '\n');
    this.lines.addNewLine(0);
    for (const { index } of this.text.matchAll(/\n/g)) this.lines.addNewLine(index + 1);
  }

  at(offset: number): Place {
    return { file: this.path, line: this.linesBefore + this.lines.linePos(offset).line };
  }

  exactlyAt(offset: number): Place {
    return { ...this.at(offset), column: this.lines.linePos(offset).col };
  }
}

export interface Setting {
  value: string;
  place: Place;
}

export type PlacedFinding = Finding & Place;

/** What was wrong with the files, and what was left out. Messages name options, and never quote a secret. */
export class Report {
  private readonly found = new Map<string, PlacedFinding>();

  add(place: Place, finding: Finding): void {
    this.found.set(`${formatPlace(place)} ${finding.message}`, { ...finding, ...place });
  }

  notCarried(place: Place, what: string, why: string, severity: Finding['severity'] = 'warning'): void {
    this.add(place, { code: 'NotCarriedOver', severity, message: `${what} is not carried over: ${why}.` });
  }

  get findings(): PlacedFinding[] {
    return [...this.found.values()].sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  }
}
