import { openApiOf } from '../src/api/openapi.js';
import { API, specSchema } from '../src/api/pipeline.js';
import { statusSchema } from '../src/api/status.js';

const column = (name: string, jsonPath: string, type = 'string') => ({ name, type, jsonPath });

export function customResourceDefinition() {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${API.plural}.${API.group}` },
    spec: {
      group: API.group,
      scope: 'Namespaced',
      names: {
        kind: API.kind,
        listKind: `${API.kind}List`,
        plural: API.plural,
        singular: API.kind.toLowerCase(),
        shortNames: ['sp'],
      },
      versions: [
        {
          name: API.version,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [
            column('Ready', '.status.conditions[?(@.type=="Ready")].status'),
            column('Groups', '.status.summary.groups', 'integer'),
            column('Pods', '.status.summary.pods'),
            column('In', '.status.summary.in'),
            column('Out', '.status.summary.out'),
            column('Lag', '.status.summary.lag'),
            column('Lost', '.status.summary.lost', 'integer'),
            column('Bottleneck', '.status.bottleneck.stage'),
            column('Age', '.metadata.creationTimestamp', 'date'),
          ],
          schema: {
            openAPIV3Schema: {
              description: 'Kafka topics, the Logstash pods that read them and their sink, sized together.',
              type: 'object',
              required: ['spec'],
              // A block that is indented too little lands here, and the operator names it.
              'x-kubernetes-preserve-unknown-fields': true,
              properties: {
                apiVersion: { type: 'string' },
                kind: { type: 'string' },
                metadata: { type: 'object' },
                spec: { description: 'The pipeline as it should be.', ...openApiOf(specSchema) },
                // With this default a new object reads observedGeneration -1, so kstatus does not take it for ready.
                status: { description: 'The pipeline as last seen.', ...openApiOf(statusSchema), default: {} },
              },
            },
          },
        },
      ],
    },
  };
}
