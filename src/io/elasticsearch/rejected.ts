import { z } from 'zod';
import type { Pipeline } from '../../api/pipeline.js';
import type { Status } from '../../api/status.js';
import { rejectedPatternOf, streamPatternsOf } from '../../core/outputs/elasticsearch/index-names.js';
import { keyOf } from '../../core/model/neighbours.js';
import { listsOf } from './act.js';
import { type Client, ElasticsearchError } from './client.js';

/** Refused documents with one cause. */
export interface Cause {
  cause: string;
  count: number;
  /** They are in Elasticsearch's failure store, and not in the rejected index. */
  failureStore?: true;
  /** The newest of them. */
  sample: Record<string, unknown>;
}

export const MOST_CAUSES = 50;

/** A failed shard would make the count too low. */
const whole = { _shards: z.object({ failed: z.literal(0) }).optional() };
const counted = z.object({ count: z.number().default(0), ...whole });
const grouped = z.object({
  ...whole,
  aggregations: z
    .object({
      causes: z.object({
        sum_other_doc_count: z.number(),
        buckets: z.array(
          z.object({
            key: z.string(),
            doc_count: z.number(),
            newest: z.object({
              hits: z.object({ hits: z.array(z.object({ _source: z.record(z.string(), z.unknown()) })) }),
            }),
          }),
        ),
      }),
    })
    .optional(),
});

/** Several pipelines may share a rejected index, whose `pipeline` may be mapped as text or as a keyword. */
const ownedBy = (pipeline: Pipeline) => ({
  bool: { should: ['pipeline', 'pipeline.keyword'].map((field) => ({ term: { [field]: keyOf(pipeline) } })) },
});

/** A pattern that starts with a field could match anyone's data streams. */
const failureStoresOf = ({ spec }: Pipeline, topics: string[]) =>
  spec.elasticsearch
    ? listsOf(
        streamPatternsOf(spec.elasticsearch, topics).flatMap((name) =>
          name.startsWith('*') ? [] : `${name}::failures`,
        ),
      )
    : [];

/** Before 8.19 there is no failure store, and the right to read it is optional. */
function withoutFailureStore(error: unknown): undefined {
  if (error instanceof ElasticsearchError && [400, 403].includes(error.status)) return undefined;
  throw error;
}

export async function countRejected(client: Client, pipeline: Pipeline, topics: string[]): Promise<Status['rejected']> {
  const count = async (indices: string, query?: object) =>
    (await client.search('counting refused documents', `/${indices}/_count`, { query }, counted)).count;
  const index = rejectedPatternOf(pipeline);
  const kept = index ? await count(index, ownedBy(pipeline)) : 0;
  let failureStore = 0;
  for (const stores of failureStoresOf(pipeline, topics))
    failureStore += (await count(stores).catch(withoutFailureStore)) ?? 0;
  return { index: index ?? '', kept, ...(failureStore > 0 && { failureStore }) };
}

async function causesIn(client: Client, indices: string, field: string, query?: object) {
  const body = {
    size: 0,
    query,
    // Read from each document's source, so that it does not matter how a template has mapped the field.
    runtime_mappings: { [field]: { type: 'keyword' } },
    aggs: {
      causes: {
        terms: { field, size: MOST_CAUSES },
        aggs: { newest: { top_hits: { size: 1, sort: [{ '@timestamp': 'desc' }] } } },
      },
    },
  };
  const { aggregations } = await client.search('reading refused documents', `/${indices}/_search`, body, grouped);
  const { buckets = [], sum_other_doc_count: others = 0 } = aggregations?.causes ?? {};
  const causes = buckets.map(({ key, doc_count, newest }) => ({
    cause: key,
    count: doc_count,
    sample: newest.hits.hits[0]?._source ?? {},
  }));
  return { causes, others };
}

/** The commonest causes first. `others` counts the documents of those beyond `MOST_CAUSES`. */
export async function readRejected(client: Client, pipeline: Pipeline, topics: string[]) {
  const index = rejectedPatternOf(pipeline);
  const found: { causes: Cause[]; others: number } = index
    ? await causesIn(client, index, 'cause', ownedBy(pipeline))
    : { causes: [], others: 0 };
  for (const stores of failureStoresOf(pipeline, topics)) {
    const more = await causesIn(client, stores, 'error.type').catch(withoutFailureStore);
    found.causes.push(...(more?.causes ?? []).map((cause) => ({ ...cause, failureStore: true as const })));
    found.others += more?.others ?? 0;
  }
  return { ...found, causes: found.causes.sort((a, b) => b.count - a.count) };
}
