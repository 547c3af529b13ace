import { GC_DELETES, reviewRowIndices } from '../../core/outputs/elasticsearch/row-indices.js';
import { type Finding, finding, listOf } from '../../core/model/findings.js';
import { change } from '../../core/model/changes.js';
import { rowTopicsOf } from '../../core/outputs/elasticsearch/rows.js';
import { listsOf } from '../../io/elasticsearch/act.js';
import type { Client } from '../../io/elasticsearch/client.js';
import { raiseGcDeletes, readRowIndices } from '../../io/elasticsearch/row-indices.js';
import { describeFailure, type IndexTarget, type Writer } from './target.js';

/** Gives Canal's indices the setting that they need. Never rejects: what was found `before` stands until it is read. */
export async function reconcileRowIndices(
  client: Client,
  target: IndexTarget,
  writer: Writer,
  before: Finding[],
): Promise<Finding[]> {
  const topics = rowTopicsOf(target.pipeline.spec, target.topics);
  let found = before.filter(({ code }) => code !== 'RowIndicesUnchecked');
  try {
    const { toRaise, findings } = reviewRowIndices(topics, await readRowIndices(client, topics));
    found = findings;
    for (const list of listsOf(toRaise)) {
      if (!writer.mayWrite()) return found;
      await raiseGcDeletes(client, list);
    }
    const message = `${listOf(toRaise)}: index.gc_deletes 60s → ${GC_DELETES}, so that a late write revives no deleted row`;
    if (toRaise.length > 0) await writer.tell([change('RowIndexConfigured', message)]);
    return found;
  } catch (error) {
    const message = `Row indices may lack index.gc_deletes, and a table without a key would go unreported: ${describeFailure(error)}.`;
    return [...found, finding('RowIndicesUnchecked', 'warning', message)];
  }
}
