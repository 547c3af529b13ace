// Many pipelines on a real Kafka and API server, with pods marked ready and not run.
// Its settings are in docs/benchmarks/scale.md.
import { setTimeout as sleep } from 'node:timers/promises';
import { LABELS } from '../../src/core/model/names.js';
import { builtCommand, memoryOf, startOperator } from '../cluster/operator.js';
import { waitFor } from '../cluster/wait.js';
import { metricOf } from '../e2e/operator-metrics.js';
import { startSilentProxy } from '../e2e/silent-proxy.js';
import { recordWrites, runBare } from './scale/bare.js';
import {
  cpuSecondsOf,
  eachOf,
  keyOf,
  LONGEST_MS,
  pipelineOf,
  setting,
  startStage,
  TOPICS,
  type Stage,
} from './scale/stage.js';

const SIZES = (process.env.SIZES ?? '100,1000').split(',').map(Number);
const IDLE_SECONDS = setting('IDLE_SECONDS', 120);
const EDITS = setting('EDITS', 100);
/** The first measured rates reach status within a minute and a sample of the first pass. */
const SETTLE_MS = setting('SETTLE_SECONDS', 90) * 1000;
/** OffsetCommit, CreateTopics, CreatePartitions and IncrementalAlterConfigs. */
const KAFKA_WRITES = [8, 19, 37, 44];

const round = (value: number, digits = 1) => Number(value.toFixed(digits));
const say = (text: string) => console.error(`${new Date().toISOString().slice(11, 19)} ${text}`);
const tally = (names) => names.reduce((counts, name) => ({ ...counts, [name]: (counts[name] ?? 0) + 1 }), {});

/** A settled operator that Prometheus scrapes every 30 s. */
async function measureIdle({ kubernetes, tap, account, pipelines }: Stage, operator) {
  // Renewing the Lease is the one write that never stops.
  const writes = () => kubernetes.writes(account.user).filter(({ resource }) => resource !== 'leases').length;
  const passes = () => metricOf(operator, 'syncpipeline_passes_total');
  const before = { writes: writes(), passes: await passes(), cpu: cpuSecondsOf(operator.pid), time: performance.now() };
  tap.keys.length = 0;
  let [rssMiB, passed] = [0, 0];
  for (let second = 1; second <= IDLE_SECONDS; second++) {
    await sleep(1000);
    if (second % 30 === 0 || second === IDLE_SECONDS) passed = (await passes()) - before.passes;
    rssMiB = Math.max(rssMiB, memoryOf(operator.pid).rssMiB);
  }
  const seconds = (performance.now() - before.time) / 1000;
  const samples = passed / pipelines.length;
  say(
    `settled: ${round(samples)} samples of each pipeline; Kafka requests by API key ${JSON.stringify(tally(tap.keys))}`,
  );
  return {
    rssMiB,
    idleCores: round((cpuSecondsOf(operator.pid) - before.cpu) / seconds, 3),
    kafkaRequestsPerSample: Math.round(tap.keys.length / samples),
    idleWrites: writes() - before.writes + tap.keys.filter((key) => KAFKA_WRITES.includes(key)).length,
  };
}

/** Gives a function that edits pipelines in turn, timing each from its request until a watch shows the new Deployment. */
async function editorOf({ kubernetes: { api }, pipelines, follow }: Stage) {
  const generations = new Map<string, number>();
  let changed: (key: string) => void = () => {};
  follow('Deployment', ({ metadata }) => {
    const key = `${metadata.namespace}/${metadata.labels[LABELS.pipeline]}`;
    if (metadata.generation > generations.get(key)) changed(key);
    generations.set(key, metadata.generation);
  });
  await waitFor('the Deployments', () => generations.size === pipelines.length);
  let edits = 0;
  return async () => {
    const seconds = [];
    while (seconds.length < EDITS) {
      const pipeline = pipelines[(++edits * 7) % pipelines.length];
      const actedOn = new Promise((resolve, reject) => {
        changed = (key) => key === keyOf(pipeline) && resolve(performance.now());
        setTimeout(reject, 120_000, new Error(`An edit of ${keyOf(pipeline)} was never acted on`)).unref();
      });
      const start = performance.now();
      const spec = { logstash: { settings: { 'pipeline.batch.size': 1000 + edits } } };
      await api.in(pipeline.metadata.namespace).patch('SyncPipeline', pipeline.metadata.name, { spec });
      seconds.push(((await actedOn) - start) / 1000);
      // An interval that falls on every phase of the periodic passes.
      await sleep(370);
    }
    seconds.sort((a, b) => a - b);
    const [p50, p99, most] = [0.5, 0.99, 1].map((share) => round(seconds[Math.ceil(share * EDITS) - 1], 2));
    say(`${EDITS} edits: median ${p50} s, p99 ${p99} s, longest ${most} s`);
    return p99;
  };
}

async function measureOperator(stage: Stage) {
  const { kubernetes, account, pipelines, ready, tap } = stage;
  const nodeArgs = process.env.PROFILE ? ['--cpu-prof', `--cpu-prof-dir=${process.env.PROFILE}`] : [];
  const start = performance.now();
  const operator = await startOperator({
    kubeconfig: account.kubeconfig,
    timeScale: 1,
    args: ['--leader-elect'],
    nodeArgs,
  });
  const progress = setInterval(() => say(`${ready.size} Ready, ${memoryOf(operator.pid).rssMiB} MiB`), 30_000);
  await operator.waitFor('all to be Ready', () => ready.size === pipelines.length, LONGEST_MS);
  const secondsToReady = round((performance.now() - start) / 1000);
  clearInterval(progress);
  const cpuSecondsToReady = round(cpuSecondsOf(operator.pid));
  const writes = kubernetes.writes(account.user);
  say(`Ready in ${secondsToReady} s, with the writes ${JSON.stringify(tally(writes.map(({ resource }) => resource)))}`);
  say(`and the Kafka requests ${JSON.stringify(tally(tap.keys))}`);
  const records = await recordWrites(stage, writes);

  await sleep(SETTLE_MS);
  const idle = await measureIdle(stage, operator);
  const edit = await editorOf(stage);
  const editP99Seconds = await edit();

  const silent = await startSilentProxy(0);
  silent.silence();
  const dead = pipelines
    .slice(0, pipelines.length / 10)
    .map(({ metadata: m }) => pipelineOf(`dead-${m.name}`, m.namespace, silent.address));
  await eachOf(dead, 8, (pipeline) => kubernetes.api.create(pipeline));
  await waitFor('the silent Kafka to be contacted', silent.accepted);
  const editP99WithSilentKafka = await edit();

  const { peakMiB } = memoryOf(operator.pid);
  await operator.stop(60_000);
  silent.stop();
  return {
    records,
    figures: { secondsToReady, cpuSecondsToReady, ...idle, peakMiB, editP99Seconds, editP99WithSilentKafka },
  };
}

async function onNewStage<T>(count: number, work: (stage: Stage) => Promise<T>) {
  const stage = await startStage(count);
  return work(stage).finally(stage.stop);
}

await builtCommand();
const results = [];
for (const pipelines of SIZES) {
  say(`${pipelines} pipelines: the operator`);
  const { records, figures } = await onNewStage(pipelines, measureOperator);
  say(JSON.stringify(figures));
  const bareSeconds = setting('BARE', 1)
    ? round(await onNewStage(pipelines, (stage) => runBare(stage, records)))
    : null;
  results.push({ pipelines, topics: pipelines * TOPICS, ...figures, bareSeconds });
}

const [first, last] = [results[0], results.at(-1)];
const perPipeline = ({ secondsToReady, pipelines }) => secondsToReady / pipelines;
const targets = {
  'all Ready in under 5 minutes': last.secondsToReady < 300,
  'under 256 MiB when settled': last.rssMiB < 256,
  'under a fifth of a core when settled': last.idleCores < 0.2,
  'no writes when settled': last.idleWrites === 0,
  'an edit acted on within 2 s at p99': Math.max(last.editP99Seconds, last.editP99WithSilentKafka) <= 2,
  ...(first !== last && {
    'at most 12× the time for 10× the pipelines': perPipeline(last) <= 1.2 * perPipeline(first),
  }),
  ...(last.bareSeconds && { 'within 1.5× of the bare script': last.secondsToReady <= 1.5 * last.bareSeconds }),
};
for (const [target, met] of Object.entries(targets)) console.log(`${met ? 'met   ' : 'MISSED'} ${target}`);
for (const result of results) console.log(JSON.stringify(result));
process.exit(Object.values(targets).every(Boolean) ? 0 : 1);
