import { z } from 'zod';
import type { Spec } from '../../api/pipeline.js';
import { GC_DELETES, reviewRowIndices, type RowIndex } from '../../core/canal/indices.js';
import { indexPrefixOf } from '../../core/canal/rows.js';
import { type Finding, finding, listOf } from '../../core/finding.js';
import type { Change } from '../../core/step.js';
import type { Timing } from '../../core/timing.js';
import { matcherOf } from '../../core/topics.js';
import type { ElasticsearchCredentials } from '../credentials.js';
import { listsOf } from '../elasticsearch/act.js';
import { Client, ElasticsearchError } from '../elasticsearch/client.js';
import { Rounds } from '../rounds.js';

/** Well within the 60 s for which a new index remembers a delete by default. */
const INTERVAL = 20_000;

const settings = z.record(z.string(), z.object({ settings: z.object({ 'index.gc_deletes': z.string().optional() }) }));

export interface RowIndicesInput {
  spec: Spec;
  topics: string[];
  credentials?: ElasticsearchCredentials;
  /** Asked before every write. */
  mayWrite(): boolean;
  tell(changes: Change[]): Promise<unknown>;
}

/** Looks after one pipeline's row indices beside its passes, so that a slow Elasticsearch delays none. */
export class RowIndices {
  #findings: Finding[] = [];
  readonly #rounds: Rounds;

  constructor(timing: Timing) {
    this.#rounds = new Rounds(timing.scaled(INTERVAL));
  }

  /** Starts a round if one is due, and returns what the last one found. */
  tend(input: RowIndicesInput): Finding[] {
    const { spec, credentials = {} } = input;
    const topics = input.topics.filter((topic) => matcherOf(spec).ruleOf(topic)?.format);
    const es = spec.elasticsearch;
    if (!es || topics.length === 0) return [];
    this.#rounds.startIfDue(() => this.#round(new Client(es, credentials), { ...input, topics }));
    return this.#findings;
  }

  async #round(client: Client, { topics, mayWrite, tell }: RowIndicesInput): Promise<void> {
    let found = this.#findings.filter(({ code }) => code !== 'RowIndicesUnchecked');
    try {
      const { toRaise, findings } = reviewRowIndices(topics, await readIndices(client, topics));
      found = findings;
      this.#findings = found;
      for (const list of listsOf(toRaise)) {
        if (!mayWrite()) return;
        const body = { 'index.gc_deletes': GC_DELETES };
        await client.write('raising index.gc_deletes', 'PUT', `/${list}/_settings?preserve_existing=true`, body);
      }
      const message = `${listOf(toRaise)}: index.gc_deletes 60s → ${GC_DELETES}, so that a late write revives no deleted row`;
      if (toRaise.length > 0) await tell([{ reason: 'RowIndexConfigured', message }]);
    } catch (error) {
      const cause = error instanceof ElasticsearchError ? error.message : `an unexpected ${(error as Error).name}`;
      const message = `Row indices may lack index.gc_deletes, and a table without a key would go unreported: ${cause}.`;
      this.#findings = [...found, finding('RowIndicesUnchecked', 'warning', message)];
    }
  }
}

async function readIndices(client: Client, topics: string[]): Promise<RowIndex[]> {
  const indices: RowIndex[] = [];
  for (const list of listsOf(topics.map((topic) => `${indexPrefixOf(topic)}*`))) {
    // An index that has none of the named settings is left out of the answer, and each has a uuid.
    const path = `/${list}/_settings/index.gc_deletes,index.uuid?flat_settings=true`;
    for (const [name, found] of Object.entries(await client.read('listing the row indices', path, settings, true)))
      indices.push({ name, gcDeletes: found.settings['index.gc_deletes'] });
  }
  return indices;
}
