import { z } from 'zod';
import { settingValue } from './fields.js';

/** Settings that Logstash would refuse, or that would break a promise, with the reason. */
const REFUSED: [RegExp, string][] = [
  [/^pipeline\.(output\.workers|java_execution)$|^http\./, 'it was removed from Logstash, which would not start'],
  [/^pipeline\.unsafe_shutdown$/, 'a pod that stops would not finish its batches'],
  [/^queue\.type$/, 'Kafka keeps each record until it is indexed, so pods need no persistent queue'],
  [/^config\./, "the operator writes the pipeline, and it stays fixed for a pod's life"],
  [/^(path\.(config|settings|data)|pipeline\.id)$/, 'the operator sets it'],
  [/^api\./, 'the probes and the operator read the API on port 9600'],
  [/^xpack\.management\./, 'central management would replace the pipeline'],
];

export function refusedSetting(key: string): string | undefined {
  return REFUSED.find(([pattern]) => pattern.test(key))?.[1];
}

export const logstashSettings = z
  .record(z.string().regex(/^[a-z][a-z0-9_.]*$/, 'must be a setting such as pipeline.batch.size'), settingValue)
  .superRefine((settings, context) => {
    if (String(settings['pipeline.ordered']) === 'true' && Number(settings['pipeline.workers']) > 1) {
      const message = 'must be 1 beside pipeline.ordered: true, or Logstash would not start: remove one of the two';
      context.addIssue({ code: 'custom', path: ['pipeline.workers'], message });
    }
    for (const [key, value] of Object.entries(settings)) {
      const refuse = (message: string) => context.addIssue({ code: 'custom', path: [key], message });
      const reason = refusedSetting(key);
      if (reason) refuse(`cannot be set, since ${reason}: remove it`);
      else if (/(password|api_key|cloud_auth)$/.test(key) && !/^\$\{\w+\}$/.test(String(value)))
        refuse('would put a secret in a ConfigMap: write "${NAME}", and set NAME from a Secret in podTemplate');
    }
  });
