import type { Pipeline } from '../../../api/pipeline.js';
import type { Bottleneck, Condition } from '../../../api/status.js';
import type { Finding } from '../../model/findings.js';
import type { Load, Outcomes, Stats } from '../../model/logstash-stats.js';
import type { GroupFigures, Measured, PartitionFigures } from '../measure/types.js';
import type { ConsumerPod, GroupState, Observation, Workload } from '../../model/observation.js';
import type { GroupSettings } from '../plan/settings.js';
import type { Timing } from '../../model/timing.js';

export interface DiagnoseInputs {
  pipeline: Pipeline;
  observation: Observation;
  measured: Measured;
  timing: Timing;
  /** From the last pass. */
  memory?: DiagnosisMemory;
  /** What is wrong upstream of Kafka, if anything. */
  source?: Bottleneck;
}

export interface Diagnosis {
  bottleneck: Bottleneck;
  findings: Finding[];
  keepingUp: Pick<Condition, 'status' | 'reason' | 'message'>;
  /** By group name, where the sink limits it. More pods would not help. */
  sink: Map<string, 'slow' | 'failing'>;
  /** Groups with a pod that would lose its queue if it were stopped now. */
  unsafeToStop: Set<string>;
  /** By group name, events a second, where every running pod has told them. */
  outcomes: Map<string, Outcomes>;
  /** For the next pass. */
  memory: DiagnosisMemory;
}

/** It is never saved: two passes rebuild it. */
export interface DiagnosisMemory {
  pods: Map<string, PodTrack>;
  /** By group, since when it has been short of members. */
  shortSince: Map<string, number>;
  /** The groups that were behind. */
  behind: Set<string>;
}

export interface PodTrack {
  /** Two readings far enough apart for their counters to compare. */
  older?: Stats;
  newer: Stats;
  failedAt?: number;
  droppedAt?: number;
}

export interface PodView extends ConsumerPod {
  load?: Load;
  cores?: number;
  /** Events a second. */
  outcomes?: Outcomes;
  /** Documents dropped since it started, if any was lately; else 0. */
  dropped: number;
}

export interface PartitionView extends PartitionFigures {
  topic: string;
  index: number;
}

/** All that is known of one group. */
export interface GroupView {
  name: string;
  figures: GroupFigures;
  settings: GroupSettings;
  state?: GroupState;
  workload?: Workload;
  pods: PodView[];
  /** The partitions whose oldest unread record is older than commits alone explain, oldest first. */
  late: PartitionView[];
  /** It has late partitions, and would not be rid of its lag within `catchUpWithin`. */
  struggling: boolean;
  /** Milliseconds for which it has been short of members. */
  shortFor: number;
}

export type Check = (group: GroupView, inputs: DiagnoseInputs) => Bottleneck | undefined;
