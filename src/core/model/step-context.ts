import type { Pipeline } from '../../api/pipeline.js';
import type { Finding } from './findings.js';
import type { Manifest } from './objects.js';
import type { Observation } from './observation.js';
import type { Plan } from '../sizing/plan/types.js';
import { sealOf } from './metadata.js';
import type { Change, Steps } from './writes.js';
import type { Timing } from './timing.js';

export interface StepsInput {
  pipeline: Pipeline;
  observation: Observation;
  plan: Plan;
  timing: Timing;
  /** Whether every topic has a measured rate. */
  ratesKnown: boolean;
  /** Groups with a pod that lacks our input and whose output may be failing: stopping that pod loses its queue. */
  unsafeToStop: ReadonlySet<string>;
}

/** The input, and the result as each rule adds to it. */
export interface Context extends StepsInput {
  out: Steps;
}

export function stall({ out }: Context, found: Finding): void {
  out.findings.push({ ...found, stalls: true });
}

export function wait({ out }: Context, step: string, waitingFor: string): void {
  out.pending.push({ step, waitingFor });
}

/** False, asking for one, unless the observation is uncached. */
export function requireUncached({ observation, out }: Context): boolean {
  if (!observation.uncached) out.wantsUncached = true;
  return observation.uncached;
}

export function isApplied({ observation }: Context, object: Manifest): boolean {
  const child = observation.children.find(({ kind, name }) => kind === object.kind && name === object.metadata.name);
  return child?.digest !== undefined && child.digest === sealOf(object);
}

/** Applies a sealed object unless it is there already. */
export function ensure(context: Context, object: Manifest, changes: Change[] = []): void {
  if (!isApplied(context, object)) context.out.steps.push({ action: 'apply', object, changes });
}
