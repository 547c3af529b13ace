import { formatDuration } from '../../../../api/units.js';
import { listOf } from '../../../model/findings.js';
import type { Phases } from './types.js';

/** Names come from a remote server, so only those that look like names are repeated. */
export const namesOf = (names: string[]) =>
  listOf([...new Set(names.map((name) => (/^[\w.@*-]{1,255}$/.test(name) ? name : '(an unusual name)')))], 3);

export const countOf = (indices: unknown[]) => `${indices.length} ${indices.length === 1 ? 'index' : 'indices'}`;

export function describePhases({ warmAfter, warmNodeAttributes = {}, deleteAfter }: Phases): string {
  const nodes = Object.entries(warmNodeAttributes).map(([key, value]) => `${key}=${value}`);
  const where = nodes.length > 0 ? ` on nodes with ${nodes.join(', ')}` : '';
  const warm = warmAfter ? `warm after ${formatDuration(warmAfter)}${where}` : 'never warm';
  return `${warm}, ${deleteAfter ? `deleted after ${formatDuration(deleteAfter)}` : 'never deleted'}`;
}
