import type { Pipeline } from '../api/pipeline.js';
import type { KubeObject } from '../core/model/objects.js';
import type { Write } from '../core/model/writes.js';
import { ownerNote } from '../core/groups/ownership.js';
import type { KafkaConnection } from './kafka/index.js';
import type { Kube } from './kube/index.js';

export interface Clients {
  kafka: KafkaConnection;
  kube: Kube;
  pipeline: Pipeline;
  /** Told of each result, so that the next pass sees it even if the watch is late. */
  cache: { note(object: KubeObject): void; forget(object: Pick<KubeObject, 'kind' | 'metadata'>): void };
}

/** Makes one write. */
export async function act(write: Write, { kafka, kube, pipeline, cache }: Clients): Promise<void> {
  switch (write.action) {
    case 'createTopics':
      return kafka.createTopics(write.topics);
    case 'addPartitions':
      return kafka.addPartitions(write.topics);
    case 'setConfigs':
      return kafka.setConfigs(write.topics);
    case 'commit':
      return kafka.commit(write.groupId, write.offsets, ownerNote(pipeline));
    case 'apply':
      return cache.note(await kube.apply(write.object));
    case 'delete': {
      const { kind, name, uid } = write;
      const { namespace } = pipeline.metadata;
      await kube.delete(kind, namespace, name, { uid });
      return cache.forget({ kind, metadata: { namespace, name, uid } });
    }
  }
}
