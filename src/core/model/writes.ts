import type { Finding } from './findings.js';
import type { Kind, Manifest } from './objects.js';

export interface NewTopic {
  name: string;
  partitions: number;
  replicationFactor?: number;
  config: Record<string, string>;
}

/** One request that changes Kafka or Kubernetes. */
export type Write =
  | { action: 'createTopics'; topics: NewTopic[] }
  | { action: 'addPartitions'; topics: { name: string; partitions: number }[] }
  | { action: 'setConfigs'; topics: { name: string; config: Record<string, string> }[] }
  | { action: 'commit'; groupId: string; offsets: Map<string, (bigint | undefined)[]> }
  | { action: 'apply'; object: Manifest }
  | { action: 'delete'; kind: Kind; name: string; uid?: string };

export type TopicAction = Extract<Write, { topics: unknown }>['action'];

/** A write to one topic that Kafka lately refused, or did not confirm. */
export interface Refusal {
  action: TopicAction;
  topic: string;
  /** The reason of the Ready condition. */
  code: Finding['code'];
  message: string;
  /** Trying again is of no use until someone acts. */
  stalls: boolean;
}

/** A change as the user is told of it: an Event once made, a line of `plan` before. */
export interface Change {
  /** A fixed word, such as PartitionsAdded. */
  reason: string;
  /** What changes, and the arithmetic behind it. */
  message: string;
  warning?: boolean;
  /** Where `message` is one sentence about several topics: its two parts. */
  about?: { topics: string[]; sentence: string };
}

/** A write that fails stops the later ones of its part, and no other part but one that rests on it. */
export type Part = 'topics' | 'groups' | 'canal';

export type Step = Write & { changes: Change[]; part?: Part };

export interface Pending {
  step: string;
  waitingFor: string;
}

export interface Steps {
  /** Safe now, in this order. */
  steps: Step[];
  pending: Pending[];
  findings: Finding[];
  /** Something here must be decided again from an uncached observation before anything is written. */
  wantsUncached: boolean;
}
