import type { Pipeline } from '../../api/pipeline.js';
import { listOf, plural } from './findings.js';
import { isOurClient } from './names.js';
import type { Member, Observation } from './observation.js';

/** Members that are not our pods. The pods of a `scaleTargetRef` choose their own client id, so none counts there. */
export function strangersOf(pipeline: Pipeline, observation: Observation, group: string): Member[] {
  if (observation.workloads.get(group)?.target) return [];
  return (observation.groups.get(group)?.members ?? []).filter(({ clientId }) => !isOurClient(pipeline, clientId));
}

/** Our pods use the classic protocol, so an Opaque group is someone else's. */
export const hasStrangers = (pipeline: Pipeline, observation: Observation, group: string) =>
  (observation.groups.get(group)?.state === 'Opaque' && !observation.workloads.get(group)?.target) ||
  strangersOf(pipeline, observation, group).length > 0;

/** Enough to find their pods: `192 members of group logstash (client logstash-*, at 10.0.0.5 and 10.0.0.6)`. */
export function describeStrangers(pipeline: Pipeline, observation: Observation, group: string): string {
  const members = strangersOf(pipeline, observation, group);
  const groupId = observation.groups.get(group)?.groupId;
  if (members.length === 0) return `the members of group ${groupId} (KIP-848 consumers)`;
  const distinct = (values: string[]) => listOf([...new Set(values)].sort(), 8);
  const clients = distinct(members.map(({ clientId }) => clientId.replace(/-\d+$/, '-*').slice(0, 80)));
  const hosts = distinct(members.map(({ host }) => host));
  return `${plural(members.length, 'member')} of group ${groupId} (client ${clients}, at ${hosts})`;
}
