import { API, API_VERSION, type Pipeline } from '../../api/pipeline.js';
import { digestOf, LABELS, labelValue, RECORDS } from './names.js';
import type { Manifest, Metadata } from './objects.js';

export const MANAGED_BY = 'syncpipeline';

export const labelsOf = (pipeline: Pipeline, component: string): Record<string, string> => ({
  [LABELS.managedBy]: MANAGED_BY,
  [LABELS.pipeline]: labelValue(pipeline.metadata.name),
  [LABELS.component]: component,
});

/** Every child is owned, and copies no label of its parent, so that GitOps tools neither track nor prune it. */
export function childMetadata(pipeline: Pipeline, name: string, component: string): Metadata {
  const { name: owner, namespace, uid } = pipeline.metadata;
  return {
    name,
    namespace,
    labels: labelsOf(pipeline, component),
    ...(uid && {
      ownerReferences: [
        { apiVersion: API_VERSION, kind: API.kind, name: owner, uid, controller: true, blockOwnerDeletion: true },
      ],
    }),
  };
}

/** Records a digest on the object, by which a later pass knows that it need not be written again. */
export function sealed(object: Manifest): Manifest {
  const annotations = { ...object.metadata.annotations, [RECORDS.digest]: digestOf(object) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export const sealOf = (object: Manifest) => object.metadata.annotations?.[RECORDS.digest];
