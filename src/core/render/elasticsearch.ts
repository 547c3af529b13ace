import type { ElasticsearchSpec } from '../../api/elasticsearch.js';
import { secretEnv } from './pod-parts.js';
import type { Options } from './syntax.js';

const ENV = { user: 'SYNCPIPELINE_ES_USER', password: 'SYNCPIPELINE_ES_PASSWORD', apiKey: 'SYNCPIPELINE_ES_API_KEY' };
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
});

/** Credentials reach curl on its standard input, which other processes cannot list. */
const WAIT_SCRIPT = `trap 'exit 143' TERM
login() {
  if [ -n "$${ENV.apiKey}" ]; then
    echo "Authorization: ApiKey $(printf %s "$${ENV.apiKey}" | base64 -w0)"
  elif [ -n "$${ENV.user}" ]; then
    echo "Authorization: Basic $(printf %s:%s "$${ENV.user}" "$${ENV.password}" | base64 -w0)"
  fi
}
[ -f ${CA_FILE} ] && ca="--cacert ${CA_FILE}"
while true; do
  for host; do
    login | curl -gfsS -o /dev/null --noproxy '*' --max-time 5 -H @- $ca "$host" && exit 0
  done
  sleep 2
done
`;

/** Started while Elasticsearch is down, Logstash commits what it reads and loses it if it is stopped. */
export function sinkWaiter(es: ElasticsearchSpec) {
  const { env, volumeMounts } = elasticsearchAccess(es);
  // Kubernetes expands $(NAME) in a variable's value.
  const user = es.username ? [{ name: ENV.user, value: es.username.replaceAll('$', '$$$$') }] : [];
  return { command: ['bash', '-c', WAIT_SCRIPT, 'wait', ...es.hosts], env: [...user, ...env], volumeMounts };
}
