import type { Pipeline } from '../api/pipeline.js';
import { diagnoseSource } from './canal/source.js';
import { diagnose, type DiagnosisMemory } from './sizing/diagnose/index.js';
import type { Diagnosis } from './sizing/diagnose/types.js';
import { sharedIndexFindings } from './outputs/elasticsearch/sharing.js';
import { guaranteeFindings } from './logstash/guarantees.js';
import { type Losses, type LossReport, storedLosses, trackLosses } from './status/losses.js';
import { type History, measure, type Measured } from './sizing/measure/index.js';
import type { Observation } from './model/observation.js';
import { plan, type Plan } from './sizing/plan/index.js';
import type { Steps } from './model/writes.js';
import { steps } from './parts.js';
import type { Timing } from './model/timing.js';

export interface DecideInput {
  pipeline: Pipeline;
  observation: Observation;
  timing: Timing;
  /** These are what the previous decision returned. Safety rests on none of them. */
  history: History;
  memory?: DiagnosisMemory;
  losses?: Losses;
  /** Plan for this moment instead of the observation's. */
  at?: number;
}

export interface Decision {
  history: History;
  memory: DiagnosisMemory;
  losses: LossReport;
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
  if (observation.leaderless?.length && diagnosis.keepingUp.status === 'True')
    diagnosis.keepingUp = { status: 'Unknown', reason: 'TopicLeaderless', message: 'The other topics keep up.' };
  const losses = trackLosses(pipeline, observation, earlier.losses ?? storedLosses(undefined));
  diagnosis.findings.push(
    ...losses.findings,
    ...guaranteeFindings(pipeline.spec, observation),
    ...sharedIndexFindings(pipeline, observation.sharedIndices),
  );
  const planned = plan({ ...given, measured, sinks: diagnosis.sink, at });
  const ratesKnown = [...measured.topics.values()].every(({ meanRate }) => meanRate !== undefined);
  const next = steps({ ...given, plan: planned, ratesKnown, unsafeToStop: diagnosis.unsafeToStop });
  return { history, memory, losses, measured, diagnosis, plan: planned, steps: next };
}
