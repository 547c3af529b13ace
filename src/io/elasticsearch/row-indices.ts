import { z } from 'zod';
import { GC_DELETES, type RowIndex } from '../../core/outputs/elasticsearch/row-indices.js';
import { indexPrefixOf } from '../../core/outputs/elasticsearch/rows.js';
import { listsOf } from './act.js';
import type { Client } from './client.js';

const settings = z.record(z.string(), z.object({ settings: z.object({ 'index.gc_deletes': z.string().optional() }) }));

export async function readRowIndices(client: Client, topics: string[]): Promise<RowIndex[]> {
  const indices: RowIndex[] = [];
  for (const list of listsOf(topics.map((topic) => `${indexPrefixOf(topic)}*`))) {
    // An index that has none of the named settings is left out of the answer, and each has a uuid.
    const path = `/${list}/_settings/index.gc_deletes,index.uuid?flat_settings=true`;
    for (const [name, found] of Object.entries(await client.read('listing the row indices', path, settings, true)))
      indices.push({ name, gcDeletes: found.settings['index.gc_deletes'] });
  }
  return indices;
}

export const raiseGcDeletes = (client: Client, list: string) =>
  client.write('raising index.gc_deletes', 'PUT', `/${list}/_settings?preserve_existing=true`, {
    'index.gc_deletes': GC_DELETES,
  });
