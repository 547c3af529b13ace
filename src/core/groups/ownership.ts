import { type Pipeline, TAKE_GROUP_ANNOTATION } from '../../api/pipeline.js';
import { type Finding, finding } from '../model/findings.js';
import { keyOf } from '../model/neighbours.js';
import type { Observation } from '../model/observation.js';
import { hasCommits } from '../model/offsets.js';

/*
 * Whose a group id is. Every commit of ours names its pipeline, and that outlasts Kubernetes: a restore brings
 * pipelines back in any order, with new ages and no status. Age decides only for a group that has never committed.
 */

export const ownerNote = (pipeline: Pipeline) => `sp1 owner=${keyOf(pipeline)}`;

export const parseOwner = (note: string) => /^sp1 owner=([a-z0-9.-]+\/[a-z0-9.-]+)/.exec(note)?.[1];

/** One that we made, and not the user's. */
export const hasOwnDeployment = ({ workloads }: Pick<Observation, 'workloads'>) =>
  [...workloads.values()].some(({ target }) => !target);

/** A pipeline that runs its pods, and has no rival, is spared the reading of `groupOwners`. */
export const needsOwners = (observation: Observation) =>
  !hasOwnDeployment(observation) || observation.neighbours.some(({ sameGroupId }) => sameGroupId);

/** Why this pipeline must leave its group id alone, if it must. */
export function groupIdTaken(pipeline: Pipeline, observation: Observation): Finding | undefined {
  const { neighbours, groupOwners: owners = [], workloads } = observation;
  const { metadata, spec } = pipeline;
  const taken = (text: string) => finding('GroupIdTaken', 'error', text);
  const group = `group ${spec.logstash.groupId} on this Kafka cluster, so nothing is changed here`;
  const rivals = neighbours.filter(({ sameGroupId }) => sameGroupId);
  const runs = hasOwnDeployment(observation) || owners.includes(keyOf(pipeline));
  const owner = rivals.find(({ key, sameGroupId }) => owners.includes(key) && (!runs || sameGroupId === 'Older'));
  const usedBy = (key: string) =>
    taken(`The SyncPipeline ${key} uses ${group}. Re-create this one with another groupId, or delete that one.`);
  if (owner) return usedBy(owner.key);
  if (runs) return undefined;

  const allowed = metadata.annotations?.[TAKE_GROUP_ANNOTATION]?.split(/[\s,]+/) ?? [];
  if (owners.some((key) => !allowed.includes(key)))
    return taken(
      `The offsets of the SyncPipeline ${owners.join(' and ')} are in ${group}. To go on from them in its place, run ` +
        `kubectl -n ${metadata.namespace} annotate --overwrite sp ${metadata.name} ${TAKE_GROUP_ANNOTATION}=${owners.join()}`,
    );
  if (rivals[0] && workloads.size === 0 && hasCommits(observation))
    return taken(
      `The SyncPipeline ${rivals[0].key} also names ${group}: its offsets do not say whose they are. ` +
        `Delete the one that should not go on from them, or set its mode to Observe.`,
    );
  const older = rivals.find(({ sameGroupId }) => sameGroupId === 'Older');
  return older && usedBy(older.key);
}
