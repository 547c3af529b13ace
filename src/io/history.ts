import type { Pipeline } from '../api/pipeline.js';
import { childName } from '../core/model/names.js';
import type { Kube } from './kube/index.js';

export const HISTORY_KEY = 'history.json';
export const historyName = ({ metadata }: Pipeline) => childName(metadata.name, 'learned', HISTORY_KEY);

/** What the operator has saved of a pipeline's history, if anything. */
export async function readHistory(kube: Kube, pipeline: Pipeline): Promise<string | undefined> {
  type ConfigMap = { data?: Record<string, string> };
  const saved = await kube.get<ConfigMap>('ConfigMap', pipeline.metadata.namespace, historyName(pipeline));
  return saved?.data?.[HISTORY_KEY];
}
