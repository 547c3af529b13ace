// Wall-clock time of `plan`, process start included, on 1,000 and 10,000 topics.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { snapshotText } from '../../src/cli/snapshot-file.js';
import { builtCommand } from '../cluster/operator.js';
import { tempFolder } from '../cluster/process.js';

const RUNS = Number(process.env.RUNS ?? 5);
const [command, folder] = [await builtCommand(), tempFolder('plan')];
const fileWith = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));

const manifest = (topics) => `apiVersion: syncpipeline.dev/v1alpha1
kind: SyncPipeline
metadata: {name: logs}
spec:
  kafka: {bootstrapServers: [kafka:9092]}
  capacity: {threadRate: 10k/s, podRate: 25k/s}
  logstash: {groupId: logstash}
  elasticsearch: {hosts: [http://elasticsearch:9200]}
  topics:
${topics.map((topic) => `    - ${topic}`).join('\n')}
`;
const config = {
  ...{ 'retention.ms': '604800000', 'retention.bytes': '-1', 'cleanup.policy': 'delete' },
  ...{ 'max.message.bytes': '1048588', 'min.insync.replicas': '2', 'segment.bytes': '1073741824' },
  ...{ 'message.timestamp.type': 'CreateTime', 'local.retention.ms': '-2', 'local.retention.bytes': '-2' },
};

function sourcesOf(count) {
  const topics = Array.from({ length: count }, (_, i) => {
    const perSecond = i < 2 ? 30_000 : 1 + (i % 7);
    return { name: `logs-${i}`, partitions: 3, rate: `${perSecond}/s`, lag: perSecond * 600 };
  });
  const saved = topics.map((topic) => ({
    ...topic,
    ...{ sustainedRate: topic.rate, consumeRate: topic.rate, replicationFactor: 3 },
    ...{ lag: [topic.lag, 1, 2], stored: [topic.lag * 9, 10, 20] },
  }));
  const byPattern = ['-f', fileWith('pattern.yaml', manifest(['{pattern: logs-.*, ordering: None}'])), '--snapshot'];
  const named = topics.map(({ name, rate }) => `{name: ${name}, ordering: None, rate: ${rate}}`);
  return {
    offline: ['-f', fileWith('named.yaml', manifest(named))],
    writtenSnapshot: [...byPattern, fileWith('written.yaml', snapshotText({ topics }))],
    savedSnapshot: [...byPattern, fileWith('saved.yaml', snapshotText({ config, topics: saved }))],
  };
}

function medianSeconds(args, count) {
  const times = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    const { stdout, stderr } = spawnSync(process.execPath, [command, 'plan', ...args, '-o', 'json'], {
      maxBuffer: 2 ** 28,
      encoding: 'utf8',
    });
    const seconds = (performance.now() - start) / 1000;
    if (!stdout || JSON.parse(stdout).pipelines[0].topics.length !== count) throw new Error(`plan failed: ${stderr}`);
    return seconds;
  });
  return Number(times.sort((a, b) => a - b)[Math.floor(RUNS / 2)].toFixed(2));
}

/** Inputs near the limits, each of which must be planned or refused within 5 s and 512 MiB. */
function extremes() {
  const topics = Array.from({ length: 10_000 }, (_, i) => ({
    name: `logs-${i}`,
    partitions: 3,
    rate: `${900 + (i % 700)}/s`,
    lag: 3e6 + i,
  }));
  const snapshot = ['--snapshot', fileWith('behind.yaml', snapshotText({ topics }))];
  const all = manifest(['{pattern: logs-.*, ordering: None}']);
  const patterns = (text) =>
    manifest(Array.from({ length: 2000 }, (_, i) => `{pattern: "${text(i)}", ordering: None}`));
  return {
    thousandPods: [
      '-f',
      fileWith('wide.yaml', all.replace('groupId: logstash', '$&, replicas: {max: 1000}')),
      ...snapshot,
    ],
    patterns: [
      '-f',
      fileWith(
        'patterns.yaml',
        patterns((i) => `logs-${i}[0-9]?`),
      ),
      ...snapshot,
    ],
    openPatterns: [
      '-f',
      fileWith(
        'open.yaml',
        patterns((i) => `.*-${i}[0-9]?`),
      ),
      ...snapshot,
    ],
    flatList: ['-f', fileWith('flat.yaml', '- 1\n'.repeat(2_070_000))],
  };
}

function costOf(args) {
  const report = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';
  const start = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, ['--import', report, command, 'plan', ...args, '-o', 'json'], {
    maxBuffer: 2 ** 28,
    encoding: 'utf8',
  });
  const seconds = Number(((performance.now() - start) / 1000).toFixed(2));
  if (!stdout && !stderr.includes('limit')) throw new Error(`plan failed: ${stderr}`);
  return { seconds, peakMiB: Math.round(Number(/peak (\d+)/.exec(stderr)[1]) / 1024), refused: !stdout };
}

const costs = Object.fromEntries(Object.entries(extremes()).map(([name, args]) => [name, costOf(args)]));
console.table(costs);
const isCheap = Object.values(costs).every(({ seconds, peakMiB }) => seconds < 5 && peakMiB < 512);

const seconds = {};
for (const count of [1000, 10_000])
  for (const [source, args] of Object.entries(sourcesOf(count)))
    (seconds[source] ??= {})[count] = medianSeconds(args, count);
console.table(seconds);
console.log(JSON.stringify(seconds));
const isLinear = Object.values(seconds).every((times) => times[1000] < 1 && times[10_000] <= 10 * times[1000]);
process.exit(isCheap && isLinear ? 0 : 1);
