import type { Pipeline } from '../api/pipeline.js';
import { diagnoseSource } from './canal/source.js';
import { diagnose, type DiagnosisMemory } from './diagnose/index.js';
import type { Diagnosis } from './diagnose/types.js';
import { type History, measure, type Measured } from './measure/index.js';
import type { Observation } from './observation.js';
import { plan, type Plan } from './plan/index.js';
import type { Steps } from './step.js';
import { steps } from './steps/index.js';
import type { Timing } from './timing.js';

export interface DecideInput {
  pipeline: Pipeline;
  observation: Observation;
  timing: Timing;
  /** These two are what the previous decision returned. Safety rests on neither. */
  history: History;
  memory?: DiagnosisMemory;
  /** Plan for this moment instead of the observation's. */
  at?: number;
}

export interface Decision {
  history: History;
  memory: DiagnosisMemory;
  measured: Measured;
  diagnosis: Omit<Diagnosis, 'memory'>;
  plan: Plan;
  steps: Steps;
}

/** The whole core: from one observation to the writes that are safe now. */
export function decide({ pipeline, observation, timing, at, ...earlier }: DecideInput): Decision {
  const given = { pipeline, observation, timing };
  const { history, measured } = measure(earlier.history, given);
  const fault = diagnoseSource(pipeline.spec, observation);
  const source = fault && { stage: 'Source' as const, reason: fault.code, message: fault.message };
  const { memory, ...diagnosis } = diagnose({ ...given, measured, memory: earlier.memory, source });
  if (fault) diagnosis.findings.push(fault);
  const planned = plan({ ...given, measured, sinks: diagnosis.sink, at });
  const ratesKnown = [...measured.topics.values()].every(({ meanRate }) => meanRate !== undefined);
  const failingSinks = new Set([...diagnosis.sink].flatMap(([group, sink]) => (sink === 'failing' ? group : [])));
  const next = steps({ ...given, plan: planned, ratesKnown, failingSinks });
  return { history, memory, measured, diagnosis, plan: planned, steps: next };
}
