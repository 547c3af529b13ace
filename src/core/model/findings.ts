import type { FindingCode } from './codes.js';

export interface Finding {
  code: FindingCode;
  severity: 'error' | 'warning' | 'info';
  message: string;
  /** The spec cannot come into force until someone acts, so the pipeline is Stalled. */
  stalls?: boolean;
}

export const finding = (code: FindingCode, severity: Finding['severity'], message: string): Finding => ({
  code,
  severity,
  message,
});

/** "a, b, c and 21 more": keeps a sentence short however many names there are. */
export function listOf(names: readonly string[], most = 5): string {
  if (names.length > most) return `${names.slice(0, most).join(', ')} and ${names.length - most} more`;
  return names.length > 1 ? `${names.slice(0, -1).join(', ')} and ${names.at(-1)}` : names.join('');
}

export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;
