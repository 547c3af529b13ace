import type { Pipeline } from '../../api/pipeline.js';
import { formatSize } from '../../api/units.js';
import { decide, type Decision } from '../../core/decide.js';
import { spreadOf, spreadText } from '../../core/sizing/diagnose/spread.js';
import { type Finding, finding, plural } from '../../core/model/findings.js';
import type { Losses } from '../../core/status/losses.js';
import type { History } from '../../core/sizing/measure/index.js';
import { peaksAhead } from '../../core/sizing/measure/peaks.js';
import type { Observation } from '../../core/model/observation.js';
import { plan, settingsOf } from '../../core/sizing/plan/index.js';
import type { Change } from '../../core/model/writes.js';
import { preview } from '../../core/preview.js';
import { timingAt } from '../../core/model/timing.js';
import { topicFindings } from './settings.js';

export interface ReviewInputs {
  pipeline: Pipeline;
  observation: Observation;
  history: History;
  /** Those in the pipeline's status. */
  losses?: Losses;
  /** The moment to plan for, where that is not the observation's. */
  at?: number;
}

/** One pipeline as `plan`, `render` and `audit` show it. */
export interface Review extends Pick<ReviewInputs, 'pipeline' | 'observation'>, Pick<Decision, 'measured' | 'plan'> {
  steps: Change[];
  findings: Finding[];
}

const SEVERITIES = ['error', 'warning', 'info'];

export const gravestFirst = (findings: Finding[]) =>
  findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));

/** Decides as the operator would, and checks the live settings that it leaves alone. */
export function review(inputs: ReviewInputs): Review {
  const { pipeline, observation } = inputs;
  const decision = decide({ ...inputs, timing: timingAt() });
  const { measured, plan, diagnosis, steps } = decision;
  const findings = [
    ...diagnosis.findings,
    ...steps.findings,
    ...plan.findings,
    ...idleThreads(observation),
    ...smallFetches(inputs),
    ...topicFindings({ spec: pipeline.spec, observation, measured }, plan.topics),
    ...headroom(inputs, decision),
  ];
  return {
    pipeline,
    observation,
    measured,
    plan,
    steps: preview(pipeline, plan, observation),
    findings: gravestFirst(findings),
  };
}

function idleThreads({ groups, workloads }: Observation): Finding[] {
  return [...groups].flatMap(([name, { groupId, state, members }]) => {
    const spread = spreadOf(members);
    if (state !== 'Stable' || spread.busyThreads === spread.threads) return [];
    const advice = workloads.has(name)
      ? 'Its kafka input needs partition_assignment_strategy => round_robin, and no more threads than partitions'
      : 'In Apply mode the operator matches threads to partitions';
    const message = `Group ${groupId} has ${spreadText(spread)}: a thread without a partition reads nothing. ${advice}.`;
    return finding('IdleThreads', 'warning', message);
  });
}

function smallFetches({ pipeline: { spec }, observation }: ReviewInputs): Finding[] {
  const { maxMessageSize: wanted = 0 } = spec;
  return [...observation.workloads.values()]
    .filter(({ target, maxMessageSize = 0 }) => !target && maxMessageSize < wanted)
    .map(({ name }) => {
      const message = `Deployment ${name} is not yet configured for maxMessageSize ${formatSize(wanted)}, and the topics' limits wait for it.`;
      return finding('ConsumerLimitTooLow', 'info', message);
    });
}

/** What the highest peak ahead will take, where it fits. One that does not is among the plan's findings. */
function headroom({ pipeline, observation, at = observation.now }: ReviewInputs, decision: Decision): Finding[] {
  const [next] = peaksAhead(pipeline.spec.capacity.peaks, at);
  if (!next || decision.plan.findings.some(({ code }) => code === 'PeakBeyondBounds')) return [];
  const { measured } = decision;
  const { groups } = plan({ pipeline, observation, measured, timing: timingAt(), at: Math.max(at, next.start) });
  const pods = groups.reduce((sum, { replicas }) => sum + replicas, 0);
  if (pods === 0) return [];
  const bounds = groups.reduce((sum, { name }) => sum + settingsOf(pipeline.spec, name).maxReplicas, 0);
  const most = Math.min(bounds, pipeline.spec.capacity.maxPods ?? Infinity);
  const from = new Date(next.start).toISOString().replace('.000', '');
  const message = `The peak "${next.peak.name}" (${next.peak.percent}%, from ${from}) fits: it takes ${plural(pods, 'pod')}, and the bounds allow ${most}.`;
  return [finding('PeakFits', 'info', message)];
}
