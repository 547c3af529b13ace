import type { Bottleneck, Condition } from '../../api/status.js';
import type { Finding } from '../finding.js';

export interface Diagnosis {
  bottleneck: Bottleneck;
  findings: Finding[];
  keepingUp: Pick<Condition, 'status' | 'reason' | 'message'>;
  /** By group name, where the sink is what limits it. More pods would not help, and `failing` makes stopping one lossy. */
  sink: Map<string, 'slow' | 'failing'>;
  /** By topic, the partitions whose commit does not move although they have lag and an owner. */
  stuck: Map<string, number[]>;
}
