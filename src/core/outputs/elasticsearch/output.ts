import type { ElasticsearchSpec } from '../../../api/elasticsearch.js';
import { secretEnv } from '../../pods/parts.js';
import type { Options } from '../../pods/logstash-syntax.js';

const ENV = { password: 'SYNCPIPELINE_ES_PASSWORD', apiKey: 'SYNCPIPELINE_ES_API_KEY' };
const CA_FOLDER = '/etc/syncpipeline/elasticsearch';
const CA_FILE = `${CA_FOLDER}/ca.crt`;

/** What a container needs to reach Elasticsearch. */
export const elasticsearchAccess = (es: ElasticsearchSpec | undefined) => ({
  env: [...secretEnv(ENV.password, es?.passwordSecretRef), ...secretEnv(ENV.apiKey, es?.apiKeySecretRef)],
  volumeMounts: es?.caSecretRef ? [{ name: 'elasticsearch-ca', mountPath: CA_FOLDER, readOnly: true }] : [],
  volumes: es?.caSecretRef
    ? [
        {
          name: 'elasticsearch-ca',
          secret: { secretName: es.caSecretRef.name, items: [{ key: es.caSecretRef.key, path: 'ca.crt' }] },
        },
      ]
    : [],
});

/** Logstash takes a URL without a port to mean 9200, unlike every other client. */
function withPort(host: string): string {
  const port = host.startsWith('https:') ? 443 : 80;
  return host.replace(/^\w+:\/\/[^/]*/, (origin) => (/:\d+$/.test(origin) ? origin : `${origin}:${port}`));
}

/** The options that every elasticsearch output of ours shares. */
export const connectionOptions = (es: ElasticsearchSpec): Options => ({
  hosts: es.hosts.map(withPort),
  user: es.username,
  password: es.passwordSecretRef && `\${${ENV.password}}`,
  api_key: es.apiKeySecretRef && `\${${ENV.apiKey}}`,
  ssl_enabled: es.hosts.every((host) => host.startsWith('https:')) || undefined,
  ssl_certificate_authorities: es.caSecretRef && [CA_FILE],
  // Up to this long is added to every outage. The default is 64 s.
  retry_max_interval: 16,
});
