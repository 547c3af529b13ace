import { createHash } from 'node:crypto';
import type { Pipeline } from '../../api/pipeline.js';

export const MAIN = 'main';
const SPLIT = '.sp.';

export const groupIdOf = (baseId: string, group: string) => (group === MAIN ? baseId : baseId + SPLIT + group);

/** The group name behind a Kafka group id, if the id is one of ours. */
export function groupNameOf(baseId: string, groupId: string): string | undefined {
  if (groupId === baseId) return MAIN;
  const name = groupId.startsWith(baseId + SPLIT) ? groupId.slice(baseId.length + SPLIT.length) : '';
  return name === '' || name === MAIN ? undefined : name;
}

/** The group of a topic that is split off. The shared group has taken the name `main`. */
export const ownGroupOf = (topic: string) => (topic === MAIN ? `${MAIN}.topic` : topic);

export const digestOf = (value: unknown, length = 10) =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, length);

/** Leaves room for the suffixes that Kubernetes adds to a workload's name, within a label's 63 characters. */
const LONGEST_NAME = 47;

/**
 * A Kubernetes name for one part of a pipeline. It ends in a digest of the exact words, since case, punctuation,
 * length and the place where the two meet (`a-b` + `c`, `a` + `b-c`) are lost in the readable part.
 */
export function childName(pipelineName: string, part: string, ...more: unknown[]): string {
  const digest = digestOf([pipelineName, part, ...more], 8);
  const readable = `${pipelineName.slice(0, 24)}-${part}`
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, LONGEST_NAME - digest.length - 1)
    .replace(/-$/, '');
  return `${readable}-${digest}`;
}

/** The text itself where it is a valid label value. */
export const labelValue = (text: string) =>
  /^[a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?$/.test(text) ? text : childName('x', text);

/** One id for all pods, so that round robin deals partitions across pods. Logstash appends `-<thread>`. */
export const clientIdOf = ({ metadata }: Pipeline) => `syncpipeline.${metadata.namespace}.${labelValue(metadata.name)}`;

export const isOurClient = (pipeline: Pipeline, clientId: string) =>
  clientId.replace(/-\d+$/, '') === clientIdOf(pipeline);

export const LABELS = {
  managedBy: 'app.kubernetes.io/managed-by',
  component: 'app.kubernetes.io/component',
  pipeline: 'syncpipeline.dev/pipeline',
  group: 'syncpipeline.dev/group',
};

/** What we record on children. Released pipelines carry these, so a change needs a migration. */
export const RECORDS = {
  group: 'syncpipeline.dev/group',
  topics: 'syncpipeline.dev/topics',
  threads: 'syncpipeline.dev/threads',
  pausedFrom: 'syncpipeline.dev/paused-from',
  maxMessageSize: 'syncpipeline.dev/max-message-size',
  clusterId: 'syncpipeline.dev/cluster-id',
  commits: 'syncpipeline.dev/commits',
  template: 'syncpipeline.dev/template',
  secrets: 'syncpipeline.dev/secrets',
  digest: 'syncpipeline.dev/digest',
};

/** Under `RECORDS.commits`, on pods that have our input. */
export const COMMITS_INDEXED = 'indexed';
