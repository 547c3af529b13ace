import type { Progress } from '../../core/status/conditions.js';
import { CredentialsError } from '../../io/secrets/credentials.js';
import { KafkaError } from '../../io/kafka/index.js';
import { KubeError } from '../../io/kube/index.js';

const retrying = (reason: string, message: string): Progress => ({ state: 'Reconciling', reason, message });
const stalled = (reason: string, message: string): Progress => ({ state: 'Stalled', reason, message });

/** An error as the conditions tell it. Stalled is for what only an edit can cure; all are tried again. */
export function failureOf(error: unknown): Progress {
  if (error instanceof CredentialsError) return retrying(error.reason, error.message);
  if (error instanceof KafkaError)
    return (error.reason === 'Refused' ? stalled : retrying)(`Kafka${error.reason}`, error.message);
  if (!(error instanceof KubeError)) return retrying('InternalError', "The pass failed; see the operator's log.");
  if (error.invalid)
    return stalled(
      'KubernetesRefused',
      `Kubernetes refused an object; check podTemplate. ${error.message}`.slice(0, 1000),
    );
  return retrying(error.status === 403 ? 'KubernetesDenied' : 'KubernetesUnavailable', error.message.slice(0, 1000));
}

/** The object changed after we read it, which the next pass will see. */
export const isConflict = (error: unknown) => error instanceof KubeError && error.status === 409;
