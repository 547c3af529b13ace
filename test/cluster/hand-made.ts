export interface HandMade {
  bootstrapServers: string;
  sinkUrl: string;
  groupId: string;
  /** A pattern, or a list of names. */
  topics: string | string[];
  name?: string;
  replicas?: number;
  threads?: number;
  /** Default: Kafka's own, range. */
  assignor?: 'round_robin';
  batchSize?: number;
}

/** The ConfigMap and Deployment of a Logstash set up by hand, by default as it was in the backlog incident. */
export function handMade({ name = 'hand-made', replicas = 8, threads = 24, batchSize = 5000, ...setup }: HandMade) {
  const pipeline = `input {
  kafka {
    bootstrap_servers => "${setup.bootstrapServers}"
    ${Array.isArray(setup.topics) ? 'topics' : 'topics_pattern'} => ${JSON.stringify(setup.topics)}
    group_id => "${setup.groupId}"
    consumer_threads => ${threads}
    codec => json
    decorate_events => true
    auto_offset_reset => "latest"
    ${setup.assignor ? `partition_assignment_strategy => "${setup.assignor}"` : ''}
  }
}
filter {
  mutate { convert => ["response-time", "float"] }
}
output {
  elasticsearch {
    hosts => ["${setup.sinkUrl}"]
    index => "%{[@metadata][kafka][topic]}-%{+YYYY-MM-dd}"
  }
}
`;
  const settings = `pipeline.workers: 8\npipeline.batch.size: ${batchSize}\npipeline.batch.delay: 10\n`;
  const labels = { app: name };
  const container = {
    name: 'logstash',
    image: 'docker.elastic.co/logstash/logstash:8.19.20',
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
