import { parsePipeline } from '../../api/parse.js';
import type { Pipeline } from '../../api/pipeline.js';
import type { Status } from '../../api/status.js';
import { indexPrefixes, sampleIndexNames } from '../../core/outputs/elasticsearch/sharing.js';
import { claimedPrefixes, keyOf, type Peer } from '../../core/model/neighbours.js';
import type { KubeObject } from '../../core/model/objects.js';
import { PrefixIndex } from '../../core/model/prefixes.js';

/** A SyncPipeline as the operator keeps it. */
export interface Entry {
  /** Enough to write its status and Events. */
  object: KubeObject;
  generation: number;
  status?: Status;
  /** Absent while its spec is not valid, for the reasons in `problem`. */
  pipeline?: Pipeline;
  problem?: string;
}

/** What a pass depends on in an object's metadata. */
const signatureOf = ({ metadata: { uid, generation, annotations = {} } }: KubeObject) =>
  JSON.stringify([uid, generation, Object.entries(annotations)]);

export const isEdit = (before: Entry | undefined, after: Entry | undefined) =>
  !before || !after || signatureOf(before.object) !== signatureOf(after.object);

/** Parses a spec once for each edit, not for each write of its status. */
export function parseEntry(raw: KubeObject & { status?: Status }, before?: Entry): Entry {
  const { name, namespace, uid, generation = 0, creationTimestamp, deletionTimestamp } = raw.metadata;
  const ours = Object.entries(raw.metadata.annotations ?? {}).filter(([key]) => key.startsWith('syncpipeline.dev/'));
  const annotations = Object.fromEntries(ours);
  const metadata = { name, namespace, uid, generation, creationTimestamp, deletionTimestamp, annotations };
  const entry = { object: { apiVersion: raw.apiVersion, kind: raw.kind, metadata }, generation, status: raw.status };
  if (before && !isEdit(before, entry)) return { ...before, ...entry };
  const parsed = parsePipeline({ ...raw, metadata, status: undefined });
  if ('pipeline' in parsed) return { ...entry, pipeline: parsed.pipeline };
  const problems = parsed.issues.slice(0, 5).map(({ field, message }) => `${field}: ${message}`);
  return { ...entry, problem: problems.join('; ').slice(0, 2000) };
}

/** Finds the pipelines that may matter to one, without looking at all of them. */
export class Directory {
  readonly #peers = new Map<string, Peer>();
  readonly #byGroupId = new Map<string, Set<Peer>>();
  readonly #claimants = new PrefixIndex<Peer>();
  readonly #writers = new PrefixIndex<Peer>();

  /** A pipeline whose spec has become invalid keeps its claims, since its pods run on. */
  update(key: string, entry: Entry | undefined): void {
    const known = this.#peers.get(key);
    const pipeline = entry && (entry.pipeline ?? known?.pipeline);
    const clusterId = entry?.status?.clusterId ?? known?.clusterId;
    if (known && known.pipeline === pipeline) return void (known.clusterId = clusterId);
    if (known) {
      const { groupId } = known.pipeline.spec.logstash;
      this.#byGroupId.get(groupId)?.delete(known);
      if (this.#byGroupId.get(groupId)?.size === 0) this.#byGroupId.delete(groupId);
      for (const prefix of claimedPrefixes(known.pipeline)) this.#claimants.delete(prefix, known);
      for (const prefix of indexPrefixes(known.pipeline)) this.#writers.delete(prefix, known);
      this.#peers.delete(key);
    }
    if (!pipeline) return;
    const peer = { pipeline, clusterId };
    const { groupId } = pipeline.spec.logstash;
    this.#peers.set(key, peer);
    this.#byGroupId.set(groupId, (this.#byGroupId.get(groupId) ?? new Set<Peer>()).add(peer));
    for (const prefix of claimedPrefixes(pipeline)) this.#claimants.add(prefix, peer);
    for (const prefix of indexPrefixes(pipeline)) this.#writers.add(prefix, peer);
  }

  peersOf(pipeline: Pipeline, topics: string[]): Peer[] {
    const claimants = topics.flatMap((topic) => this.#claimants.matching(topic));
    const writers = sampleIndexNames(pipeline, topics).flatMap((index) => this.#writers.matching(index));
    const peers = new Set([...(this.#byGroupId.get(pipeline.spec.logstash.groupId) ?? []), ...claimants, ...writers]);
    return [...peers].filter((peer) => keyOf(peer.pipeline) !== keyOf(pipeline));
  }
}
