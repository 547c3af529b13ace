import type { OwnCanal } from '../../api/canal.js';
import type { TopicState } from '../model/observation.js';
import { sealOf } from '../model/metadata.js';
import type { Change } from '../model/writes.js';
import { type Context, ensure, requireUncached } from '../model/step-context.js';
import { renderCanal, renderClaim, type SetOptions } from './objects.js';
import { type CanalState, type ClaimRecord, lastPositionOf, type Run } from './state.js';

export interface CanalContext extends Context {
  canal: OwnCanal;
  state: CanalState;
  /** Those of Canal's topics that exist. */
  topics: TopicState[];
  /** The claim's record, as the steps so far leave it. */
  record: ClaimRecord;
}

export function writeRecord(context: CanalContext, record: ClaimRecord, changes: Change[] = []): void {
  const { pipeline, canal, state, out } = context;
  if (requireUncached(context))
    out.steps.push({ action: 'apply', object: renderClaim(pipeline, canal, record, state.claim), changes });
  context.record = record;
}

/** By topic, the count to hash over: the one in force, and never more than exist. */
export function partitionsInForce({ topics, record, state }: CanalContext): Record<string, number> {
  const known = new Map(Object.entries(record.partitions ?? state.set?.run?.partitions ?? {}));
  return Object.fromEntries(topics.map(({ name, end }) => [name, Math.min(known.get(name) ?? Infinity, end.length)]));
}

export const workloadFor = ({ pipeline, canal, observation }: CanalContext, options: SetOptions) =>
  renderCanal(pipeline, canal, { ...options, secretsVersion: observation.canal?.secretsVersion });

/** Applies the StatefulSet unless it is as wanted. The position is noted only along with some other change. */
export function writeSet(context: CanalContext, options: Omit<SetOptions, 'position'>, changes: Change[]): void {
  const { set } = context.state;
  const same = workloadFor(context, { ...options, position: set?.position });
  const isWritten = set?.digest === sealOf(same.set) && set?.template === same.templateDigest;
  if (options.replicas > 0) ensure(context, same.configMap);
  if ((isWritten && set?.replicas === options.replicas) || !requireUncached(context)) return;
  const { set: object } = workloadFor(context, { ...options, position: lastPositionOf(context.state) });
  context.out.steps.push({ action: 'apply', object, changes });
}

/** Scales Canal to zero, if it has a StatefulSet. */
export function stopCanal(context: CanalContext, spentStartFrom: string | undefined, why: Change): void {
  const { set } = context.state;
  if (!set) return;
  const run: Run = set.run ?? { start: {}, pinned: true, partitions: {}, maxMessageSize: 0 };
  writeSet(context, { run, replicas: 0, spentStartFrom }, set.replicas > 0 ? [why] : []);
}
