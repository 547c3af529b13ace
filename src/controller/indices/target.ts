import type { Pipeline } from '../../api/pipeline.js';
import type { SharedIndices } from '../../core/outputs/elasticsearch/sharing.js';
import type { Change } from '../../core/model/writes.js';
import type { ElasticsearchCredentials } from '../../io/secrets/credentials.js';
import { ElasticsearchError } from '../../io/elasticsearch/client.js';

/** What the work on Elasticsearch needs to know of a pipeline. */
export interface IndexTarget {
  pipeline: Pipeline;
  /** All of its topics, from a reading of Kafka that succeeded. */
  topics: string[];
  credentials?: ElasticsearchCredentials;
  shared?: SharedIndices[];
}

export interface Writer {
  /** Asked before every write. */
  mayWrite(): boolean;
  tell(changes: Change[]): unknown;
}

/** Only our own messages are shown, as others may hold a part of an answer. */
export const describeFailure = (error: unknown) =>
  error instanceof ElasticsearchError ? error.message : `an unexpected ${(error as Error).name}`;
