import type { LifecycleSpec, LifecycleStatus } from '../../../../api/lifecycle.js';
import type { Finding } from '../../../model/findings.js';

export type Phases = Pick<LifecycleSpec, 'warmAfter' | 'warmNodeAttributes' | 'deleteAfter'>;

export interface Policy {
  /** It carries our mark. */
  ours: boolean;
  phases: Phases;
  /** When we first wrote it: indices from before then are the existing ones. */
  since?: number;
  /** The indices that have it, including any that we may not see. */
  usedBy: string[];
}

export interface Template {
  name: string;
  ours: boolean;
  patterns: string[];
  makesDataStreams: boolean;
}

export interface Index {
  name: string;
  created: number;
  /** What ILM counts its age from; absent when that cannot be told. */
  origin?: number;
  policy?: string;
  /** A block keeps its settings from being changed. */
  blocked: boolean;
}

/** One whole reading of Elasticsearch. */
export interface LifecycleState {
  /** The policy of our name, if there is one. */
  policy?: Policy;
  /** All of them, composable and legacy. */
  templates: Template[];
  indices: Index[];
  /** The step in which ILM has each index that has our policy, and since when. */
  progress?: { index: string; step: string; since: number }[];
}

/** Steps are taken in order, and each relies on those before it. */
export type LifecycleStep = { text: string } & (
  | { kind: 'PutPolicy'; phases: Phases; since: number }
  | { kind: 'PutTemplate'; patterns: string[] }
  | { kind: 'DeleteTemplate' }
  | { kind: 'Attach' | 'Detach'; indices: string[] }
);

export interface LifecyclePlan {
  steps: LifecycleStep[];
  findings: Finding[];
  /** As things stand before the steps. */
  status?: LifecycleStatus;
}

export interface LifecycleResult {
  status?: LifecycleStatus;
  findings: Finding[];
  /** The steps that were not taken. */
  pending: string[];
}
