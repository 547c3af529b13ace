import type { Condition, Status } from '../../api/status.js';

export type Verdict = Pick<Condition, 'status' | 'reason' | 'message'>;

/** Whether the spec is in force. One value gives Ready, Reconciling and Stalled, so they cannot disagree. */
export interface Progress {
  state: 'Ready' | 'Reconciling' | 'Stalled' | 'Suspended';
  reason: string;
  message: string;
}

export const conditionOf = (status: Status | undefined, type: string) =>
  status?.conditions?.find((condition) => condition.type === type);

export interface Moment {
  previous: Status | undefined;
  generation: number;
  now: number;
}

/** As kstatus wants them: Reconciling and Stalled are present only while they are true. */
export function conditionsOf(progress: Progress, others: Record<string, Verdict | undefined>, moment: Moment) {
  const { state, reason, message } = progress;
  const verdicts: typeof others = {
    Ready: { status: state === 'Ready' ? 'True' : 'False', reason, message },
    ...((state === 'Reconciling' || state === 'Stalled') && { [state]: { status: 'True', reason, message } }),
    ...others,
  };
  return Object.entries(verdicts).flatMap(([type, verdict]): Condition[] => {
    if (!verdict) return [];
    const before = conditionOf(moment.previous, type);
    const lastTransitionTime =
      before?.status === verdict.status
        ? before.lastTransitionTime
        : new Date(moment.now).toISOString().replace(/\.\d+Z$/, 'Z');
    return [{ type, ...verdict, observedGeneration: moment.generation, lastTransitionTime }];
  });
}
