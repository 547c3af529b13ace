import type { Pipeline } from '../../api/pipeline.js';
import { childName, RECORDS } from '../model/names.js';
import type { KubeObject, Manifest } from '../model/objects.js';
import type { Observation, RecordedIds, TopicState } from '../model/observation.js';
import { childMetadata } from '../model/metadata.js';

/* One ConfigMap says which topic of each name the pipeline's offsets, and its consumers' positions, belong to. */

export const TOPIC_IDS = 'topic-ids';

export const topicIdsText = (ids: ReadonlyMap<string, string>) =>
  [...ids]
    .map(([name, id]) => `${name} ${id}\n`)
    .sort()
    .join('');

export function renderTopicIds(pipeline: Pipeline, text: string, clusterId: string | undefined): Manifest {
  // The third word keeps it apart from whatever a group of this name is given.
  const metadata = childMetadata(pipeline, childName(pipeline.metadata.name, TOPIC_IDS, 'record'), TOPIC_IDS);
  if (clusterId) metadata.annotations = { [RECORDS.clusterId]: clusterId };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { ids: text } };
}

export function parseTopicIds({ metadata, data }: KubeObject & { data?: Record<string, string> }): RecordedIds {
  return { clusterId: metadata.annotations?.[RECORDS.clusterId], text: data?.['ids'] ?? '' };
}

/** By topic name. Those of another Kafka cluster say nothing about this one. */
export function recordedIds({ topicIds, clusterId }: Observation): Map<string, string> {
  if (!topicIds || (clusterId && topicIds.clusterId && clusterId !== topicIds.clusterId)) return new Map();
  return new Map([...topicIds.text.matchAll(/^(\S+) (\S+)$/gm)].map(([, name = '', id = '']) => [name, id]));
}

/** The topics that someone has deleted and created again since their ids were recorded. */
export const replacedTopics = (observation: Observation, ids = recordedIds(observation)): TopicState[] =>
  [...observation.topics.values()].filter(({ name, id }) => id && (ids.get(name) ?? id) !== id);
