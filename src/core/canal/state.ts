import { z } from 'zod';
import type { BinlogPosition } from '../../api/canal.js';
import type { CanalLog } from './log.js';
import type { Sample } from './metrics.js';

const position = z.object({
  file: z
    .string()
    .regex(/^[\w.-]+$/)
    .optional(),
  offset: z.int().optional(),
  time: z.int().optional(),
});
const partitions = z.record(z.string(), z.int().min(1));

/** What the volume claim says of its volume. With neither `start` nor `pin`, its position is lost. */
export const claimRecord = z.object({
  /** Where a new volume may begin, until Canal has said which position that is. */
  start: position.optional(),
  /** Everything before it is in Kafka. Canal returns here when it has no cursor. */
  pin: position.optional(),
  /** By topic, the count that keys are hashed over. */
  partitions: partitions.optional(),
  /** When Canal was stopped for its readers to drain. */
  drainingSince: z.int().optional(),
  /** The edit of the spec under which a drain took too long, and what it waited for. */
  gaveUp: z.object({ edit: z.string(), waitingFor: z.string() }).optional(),
});
export type ClaimRecord = z.output<typeof claimRecord>;

/** What a pod is started with, beside the spec. */
export const runRecord = z.object({ start: position, pinned: z.boolean(), partitions, maxMessageSize: z.int() });
export type Run = z.output<typeof runRecord>;

/** Annotations. Those on the StatefulSet are what outlives a claim. */
export const CANAL_RECORDS = {
  claim: 'syncpipeline.dev/canal',
  run: 'syncpipeline.dev/canal-run',
  template: 'syncpipeline.dev/canal-template',
  position: 'syncpipeline.dev/last-position',
  startFrom: 'syncpipeline.dev/spent-start-from',
};

/** How the script that starts Canal ends on a volume that has lost its contents. */
export const EXIT_VOLUME_EMPTIED = 78;

export interface CanalClaim {
  terminating: boolean;
  record: ClaimRecord;
  /** As it stands, since a claim can neither shrink nor change its class. */
  storage: { className?: string; size: string };
}

export interface CanalSet {
  replicas: number;
  /** The StatefulSet controller has seen its latest spec. */
  observed: boolean;
  run?: Run;
  /** The digest of the pod template that we wrote. */
  template?: string;
  /** The digest of all that we wrote. */
  digest?: string;
  configMaps: string[];
  position?: string;
  /** The `canal.startFrom` that the spec held while Canal had a position, which says nothing of a later loss. */
  spentStartFrom?: string;
}

export interface CanalPod {
  name: string;
  ip?: string;
  container: string;
  template?: string;
  running: boolean;
  ready: boolean;
  terminating: boolean;
  /** How it last ended, while it is not running. */
  exitCode?: number;
  /** Why it does not run, such as ImagePullBackOff. */
  failure?: string;
}

/** A consumer group that is not ours, and has members. */
export interface OtherReader {
  groupId: string;
  commits: Map<string, (bigint | undefined)[]>;
}

export interface CanalState {
  claim?: CanalClaim;
  set?: CanalSet;
  pod?: CanalPod;
  log?: CanalLog;
  /** Recent readings of one process, oldest first and ending with this pass's; empty if it gave none. */
  samples: Sample[];
  /** How many readings in a row its metrics port has failed to give. */
  misses?: number;
  /** The position that status gave last. */
  reportedPosition?: string;
  /** Uncached only, during a drain. */
  otherReaders?: OtherReader[];
  /** By Logstash process, the events that it had taken in when its group had read all that Canal wrote. */
  marks?: Map<string, number>;
  /** Changes with the Secrets that Canal uses. */
  secretsVersion?: string;
}

export const formatPosition = ({ file, offset, time }: BinlogPosition) =>
  file ? `${file}:${offset}` : time === undefined ? 'Latest' : new Date(time).toISOString();

/** The newest position of which we know that all before it reached Kafka. */
export function lastPositionOf({ log, reportedPosition, claim, set }: CanalState): string | undefined {
  if (log?.position) return formatPosition(log.position);
  return reportedPosition ?? (claim?.record.pin ? formatPosition(claim.record.pin) : set?.position);
}
