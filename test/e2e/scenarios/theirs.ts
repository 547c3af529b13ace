import { handMade } from '../../cluster/hand-made.js';

/** The user's own Deployment, which reads topic `a` until our variables say otherwise. */
export async function startTheirs(t, { obeys = true, reset = 'earliest', partitions = 2 } = {}) {
  const topic = await t.createTopic('a', partitions);
  await t.producer.send(topic, 10);
  await t.markRead();
  const setup = { bootstrapServers: t.kafka.address, sinkUrl: t.sink.url, groupId: t.groupId, topics: [topic] };
  const [configMap, deployment] = handMade({ ...setup, name: 'theirs', replicas: 1, threads: 1 });
  let config = configMap.data['logstash.conf'].replace('latest', reset);
  if (obeys)
    config = config
      .replace(/topics => .*/, () => `topics => "[\${SYNCPIPELINE_TOPICS:${topic}}]" metadata_max_age_ms => 15000`)
      .replace(/group_id => .*/, () => `group_id => "\${SYNCPIPELINE_GROUP_ID:${t.groupId}}"`)
      .replace(/consumer_threads => .*/, () => 'consumer_threads => "${SYNCPIPELINE_THREADS:1}"');
  configMap.data['logstash.conf'] = config;
  await t.apply(configMap);
  await t.apply(deployment);
  return topic;
}
