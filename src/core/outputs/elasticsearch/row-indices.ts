import { type Finding, finding, listOf } from '../../model/findings.js';
import { indexPrefixOf, UNKEYED, UNREADABLE } from './rows.js';

/**
 * How long Elasticsearch remembers the version of a deleted row. After its default of 60 s an older write that comes
 * late would revive the row. Each delete costs it some heap meanwhile.
 */
export const GC_DELETES = '1d';

export interface RowIndex {
  name: string;
  /** Absent at Elasticsearch's default. A value that someone has chosen stays. */
  gcDeletes?: string;
}

/** Of the indices that begin as these topics' do: which need `index.gc_deletes`, and what their names tell. */
export function reviewRowIndices(topics: string[], indices: RowIndex[]): { toRaise: string[]; findings: Finding[] } {
  const prefixes = topics.map(indexPrefixOf);
  const ending = (word: string) => indices.map(({ name }) => name).filter((name) => name.endsWith(`.${word}`));
  const [unkeyed, unreadable] = [ending(UNKEYED), ending(UNREADABLE)];
  const holdsRows = (name: string) =>
    !unkeyed.includes(name) && prefixes.some((prefix) => name.startsWith(prefix) && name.includes('.', prefix.length));
  const findings: Finding[] = [];
  if (unkeyed.length > 0) {
    const message = `A table has no primary key, so its changes are appended to ${listOf(unkeyed)} and no index mirrors it. Add a primary key and load its rows again, or leave it out of Canal's tables; then delete that index.`;
    findings.push(finding('TableWithoutKey', 'warning', message));
  }
  if (unreadable.length > 0) {
    const message = `Records that are not Canal's flat JSON were kept in ${listOf(unreadable)}. Stop their producer, or set canal.mq.flatMessage=true in it; then delete that index.`;
    findings.push(finding('RowsUnreadable', 'warning', message));
  }
  return {
    toRaise: indices.filter(({ name, gcDeletes }) => !gcDeletes && holdsRows(name)).map(({ name }) => name),
    findings,
  };
}
