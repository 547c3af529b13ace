import { bufferMemoryOf, type OwnCanal } from '../../api/canal.js';
import { literalTable } from '../../api/canal-tables.js';
import type { Pipeline } from '../../api/pipeline.js';
import { canalKafkaSecurity } from '../pods/kafka-security.js';
import type { Run } from './state.js';

export const DESTINATION = 'syncpipeline';
export const DATA_FOLDER = '/var/lib/canal';
export const METRICS_PORT = 11112;
export const PASSWORD_ENV = 'SYNCPIPELINE_MYSQL_PASSWORD';

/** Java reads these files as ISO-8859-1, and a backslash as an escape. */
const escaped = (text: string) =>
  text.replaceAll('\\', '\\\\').replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const propertiesOf = (entries: Record<string, string | number | boolean>) =>
  Object.entries(entries)
    .map(([key, value]) => `${key}=${escaped(String(value))}\n`)
    .join('');

const serverProperties = (pipeline: Pipeline, canal: OwnCanal, { maxMessageSize }: Run) =>
  propertiesOf({
    'canal.serverMode': 'kafka',
    'canal.destinations': DESTINATION,
    // Its reload keeps the old routing, so a change is always a restart.
    'canal.auto.scan': false,
    'canal.auto.reset.latest.pos.mode': false,
    'canal.metrics.pull.port': METRICS_PORT,
    'canal.file.data.dir': DATA_FOLDER,
    'canal.instance.global.mode': 'spring',
    'canal.instance.global.lazy': false,
    'canal.instance.global.spring.xml': 'classpath:spring/file-instance.xml',
    // The schema history, without which a replay reads old rows by today's columns.
    'canal.instance.tsdb.enable': true,
    'canal.instance.tsdb.spring.xml': 'classpath:spring/tsdb/h2-tsdb.xml',
    'canal.instance.tsdb.url': `jdbc:h2:${DATA_FOLDER}/${DESTINATION}/h2;MODE=MYSQL;`,
    'canal.instance.tsdb.dbUsername': 'canal',
    'canal.instance.tsdb.dbPassword': 'canal',
    // Statement text passes no table filter, and may hold other tables' values or passwords.
    'canal.instance.filter.query.dml': true,
    'canal.instance.filter.query.dcl': true,
    'canal.instance.binlog.format': 'ROW',
    'canal.instance.binlog.image': 'FULL',
    'canal.mq.flatMessage': true,
    'canal.mq.database.hash': true,
    'canal.mq.canalBatchSize': 50,
    'canal.mq.canalGetTimeout': 100,
    'kafka.bootstrap.servers': pipeline.spec.kafka.bootstrapServers.join(','),
    'kafka.acks': 'all',
    'kafka.linger.ms': 1,
    'kafka.max.request.size': maxMessageSize,
    'kafka.buffer.memory': bufferMemoryOf(canal, maxMessageSize),
    ...canal.settings,
    ...canalKafkaSecurity(pipeline).properties,
  });

function instanceProperties({ mysql, tables }: OwnCanal, { partitions }: Run) {
  const excluded = tables.filter(({ excludeColumns }) => excludeColumns?.length);
  return propertiesOf({
    'canal.instance.master.address': mysql.address,
    'canal.instance.dbUsername': mysql.username,
    'canal.instance.dbPassword': `\${${PASSWORD_ENV}}`,
    'canal.instance.filter.regex': tables.map(({ match }) => match).join(','),
    'canal.instance.filter.black.field': excluded
      .map(({ match, excludeColumns = [] }) => `${literalTable(match)}:${excludeColumns.join('/')}`)
      .join(','),
    'canal.mq.topic': tables[0]?.topic ?? '',
    'canal.mq.dynamicTopic': tables.map(({ match, topic }) => `${topic}:${match}`).join(','),
    'canal.mq.partitionHash': '.*\\..*:$pk$',
    'canal.mq.partitionsNum': 1,
    'canal.mq.dynamicTopicPartitionNum': Object.entries(partitions)
      .map(([topic, count]) => `${topic}:${count}`)
      .join(','),
  });
}

/** The image logs to files. Traces are cut short, as a stuck Canal writes dozens a second; the cursor's lines stay. */
const LOGBACK = `<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d [%thread] %-5level %logger{56} - %msg%n%ex{2}</pattern></encoder>
  </appender>
  <logger name="com.alibaba.otter.canal.meta.FileMixedMetaManager" level="INFO"/>
  <root level="WARN"><appender-ref ref="out"/></root>
</configuration>
`;

export const configFilesOf = (pipeline: Pipeline, canal: OwnCanal, run: Run) => ({
  'canal.properties': serverProperties(pipeline, canal, run),
  'instance.properties': instanceProperties(canal, run),
  'logback.xml': LOGBACK,
});
