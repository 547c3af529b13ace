import { pipelineSchema } from '../../../src/api/pipeline.js';

export const DAY = 86_400_000;

export const manifestOf = (elasticsearch = {}, spec = {}, name = 'logs') => ({
  apiVersion: 'syncpipeline.dev/v1alpha1',
  kind: 'SyncPipeline',
  metadata: { name, namespace: 'shop' },
  spec: {
    kafka: { bootstrapServers: ['kafka:9092'] },
    topics: [{ pattern: '.*', ordering: 'None' }],
    logstash: { groupId: 'logstash' },
    elasticsearch: { hosts: ['https://es:9200'], ...elasticsearch },
    ...spec,
  },
});

export const pipelineOf = (...args: Parameters<typeof manifestOf>) => pipelineSchema.parse(manifestOf(...args));
