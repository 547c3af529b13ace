import type { Pipeline } from '../../../api/pipeline.js';
import type { Bottleneck } from '../../../api/status.js';
import type { TopicRule } from '../../../api/topics.js';
import type { Occurrence } from '../measure/peaks.js';
import type { Measured } from '../measure/types.js';
import type { Observation } from '../../model/observation.js';
import type { Timing } from '../../model/timing.js';
import { type Capacities, capacitiesOf, type GroupSettings, settingsOf } from './settings.js';

export interface PlanInputs {
  pipeline: Pipeline;
  observation: Observation;
  measured: Measured;
  timing: Timing;
  /** Without `sinks`, the stage Elasticsearch holds every group. */
  bottleneck?: Bottleneck;
  /** By group, an output that is slow or failing. */
  sinks?: Map<string, 'slow' | 'failing'>;
  /** The moment to plan for, where that is not the observation's. */
  at?: number;
}

export interface Context extends PlanInputs {
  rules: Map<string, TopicRule>;
  /** By topic, the group whose workload lists it. */
  listers: Map<string, string>;
  /** The highest peak that is not over, and the highest whose pods are wanted now. */
  peakAhead?: Occurrence;
  peakDue?: Occurrence;
}

export type Profile = Omit<GroupSettings, keyof Capacities> & Capacities;

/** A group's settings, with the capacity in force. */
export function profileOf({ pipeline, measured }: PlanInputs, group: string): Profile {
  const settings = settingsOf(pipeline.spec, group);
  const { threadRate, podRate } = measured.groups.get(group) ?? capacitiesOf(settings, measured.learned);
  return { ...settings, threadRate, podRate };
}

export function sinkOf({ sinks, bottleneck }: PlanInputs, group: string): 'slow' | 'failing' | undefined {
  if (sinks) return sinks.get(group);
  return bottleneck?.stage === 'Elasticsearch' ? 'failing' : undefined;
}
