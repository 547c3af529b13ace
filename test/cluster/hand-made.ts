export interface Input {
  groupId: string;
  /** A pattern, or a list of names. */
  topics: string | string[];
  threads?: number;
  /** Default: Kafka's own, range. */
  assignor?: 'round_robin';
  /** In place of the incident's `auto_offset_reset`. */
  options?: string;
}

export interface HandMade extends Input {
  bootstrapServers: string;
  sinkUrl: string;
  name?: string;
  replicas?: number;
  /** The stand-in's clock. Default: the fixture's. */
  timeScale?: number;
  /** Several kafka inputs in each pod, in place of the one. */
  inputs?: Input[];
  /** These are in place of the incident's. */
  filter?: string;
  settings?: string;
  heap?: string;
  outputOptions?: string;
}

const kafkaInput = (servers: string, { groupId, topics, threads = 24, assignor, options }: Input) => `
  kafka {
    bootstrap_servers => "${servers}"
    ${Array.isArray(topics) ? 'topics' : 'topics_pattern'} => ${JSON.stringify(topics)}
    group_id => "${groupId}"
    consumer_threads => ${threads}
    codec => json
    poll_timeout_ms => 1000 # so that idle threads cost less
    decorate_events => true
    ${options ?? 'auto_offset_reset => "latest"'}
    ${assignor ? `partition_assignment_strategy => "${assignor}"` : ''}
  }`;

/** The ConfigMap and Deployment of a Logstash set up by hand, by default as it was in the backlog incident. */
export function handMade({ name = 'hand-made', replicas = 8, ...setup }: HandMade) {
  const inputs = (setup.inputs ?? [setup]).map((input) => kafkaInput(setup.bootstrapServers, input));
  const pipeline = `input {${inputs.join('')}
}
filter {
  ${setup.filter ?? 'mutate { convert => ["response-time", "float"] }'}
}
output {
  elasticsearch {
    hosts => ["${setup.sinkUrl}"]
    index => "%{[@metadata][kafka][topic]}-%{+YYYY-MM-dd}"${setup.outputOptions ? `\n    ${setup.outputOptions}` : ''}
  }
}
`;
  const settings = `api.http.host: 0.0.0.0\n${setup.settings ?? 'pipeline.workers: 8\npipeline.batch.size: 5000\npipeline.batch.delay: 10'}\n`;
  const labels = { app: name };
  const container = {
    name: 'logstash',
    image: 'docker.elastic.co/logstash/logstash:8.19.20',
    env: [
      ...(setup.timeScale ? [{ name: 'STANDIN_TIME_SCALE', value: `${setup.timeScale}` }] : []),
      ...(setup.heap ? [{ name: 'LS_JAVA_OPTS', value: `-Xmx${setup.heap}` }] : []),
    ],
    readinessProbe: { httpGet: { path: '/', port: 9600 } },
    volumeMounts: [
      { name: 'config', mountPath: '/usr/share/logstash/pipeline/logstash.conf', subPath: 'logstash.conf' },
      { name: 'config', mountPath: '/usr/share/logstash/config/logstash.yml', subPath: 'logstash.yml' },
    ],
  };
  const pod = {
    terminationGracePeriodSeconds: 600,
    containers: [container],
    volumes: [{ name: 'config', configMap: { name } }],
  };
  return [
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name },
      data: { 'logstash.conf': pipeline, 'logstash.yml': settings },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name },
      spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    },
  ];
}
