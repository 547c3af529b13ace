import type { Pipeline } from '../../../api/pipeline.js';
import type { Status } from '../../../api/status.js';
import { formatCount } from '../../../api/units.js';
import { type Finding, finding } from '../../model/findings.js';
import { rejectedPatternOf } from './index-names.js';
import type { Observation } from '../../model/observation.js';

const documents = (count: number) => `${formatCount(count)} document${count === 1 ? '' : 's'}`;

/** From what Elasticsearch holds; or, where we cannot ask it, from what the pods have counted since they started. */
export function rejectedFindings(pipeline: Pipeline, { pods }: Observation, stored: Status['rejected']): Finding[] {
  const { name, namespace } = pipeline.metadata;
  const index = rejectedPatternOf(pipeline);
  const counted = pods.reduce((sum, { stats }) => sum + (stats?.outcomes?.rejected ?? 0) - (stats?.dropped ?? 0), 0);
  const { kept = index ? counted : 0, failureStore = 0 } = stored ?? {};
  const places = [
    kept > 0 && `${documents(kept)} kept in ${index}`,
    failureStore > 0 && `${documents(failureStore)} in its failure store`,
  ].filter(Boolean);
  if (places.length === 0) return [];
  const message = `Elasticsearch has refused ${places.join(', and ')}. See why with syncpipeline rejected -n ${namespace} ${name}, and correct the mapping or logstash.filter.`;
  return [finding('DocumentsRejected', 'warning', message)];
}
