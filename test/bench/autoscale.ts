/**
 * Replays traffic traces through the shipped sizing rule, beside KEDA's and the Flink autoscaler's.
 * TRACES is a folder of CSV files with the columns minute and count, in place of the generated trace. SVG is where to draw.
 */
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../src/cli/read-text.js';
import { seeded } from '../seeded.js';
import { draw, type Panel } from './autoscale-chart.js';
import { PARTITIONS, PEER_THREADS, POD_RATE, type Policy, type Run, simulate, STEP } from './autoscale-model.js';
import { ours } from './autoscale-ours.js';
import { flink, FLINK_DEFAULT, FLINK_TUNED, keda, KEDA_DEFAULT, KEDA_TUNED } from './autoscale-peers.js';

const PEAK = 300_000;
const SLOW = 0.85;
const POLICIES: Record<string, () => Policy> = {
  ours: () => ours(),
  oursFixedThreads: () => ours({ threadsPerPod: PEER_THREADS }),
  oursTuned: () => ours({ threadsPerPod: PEER_THREADS }, { targetUtilizationPercent: 100 }),
  kedaDefault: () => keda(KEDA_DEFAULT),
  kedaTuned: () => keda(KEDA_TUNED),
  flinkDefault: () => flink(FLINK_DEFAULT),
  flinkTuned: () => flink(FLINK_TUNED),
};

type Row = { minute: number; count: number };

/** Two weeks of a noisy daily cycle with quiet weekends, and about one surge in three days that fades within hours. */
function generatedTrace(): Row[] {
  const random = seeded(1);
  let surge = 0;
  return Array.from({ length: 14 * 1440 }, (_, minute) => {
    surge = 0.98 * surge + (random() < 1 / (3 * 1440) ? 1 + 2 * random() : 0);
    const daily = 1 - 0.6 * Math.cos((2 * Math.PI * minute) / 1440);
    const weekly = Math.floor(minute / 1440) % 7 < 5 ? 1 : 0.6;
    return { minute, count: (daily * weekly + surge) * (0.9 + 0.2 * random()) };
  });
}

async function readTrace(file: string): Promise<Row[]> {
  const lines = (await readText(file, 64 * 2 ** 20)).split('\n').map((line) => line.replaceAll('"', '').trim());
  const rows: Row[] = [];
  lines.forEach((line, i) => {
    if (line === '' || /^minute\s*,\s*count$/i.test(line)) return;
    const [, minute, count] = (/^([\d.]+)\s*,\s*([\d.]+)$/.exec(line) ?? []).map(Number);
    if (!(minute > (rows.at(-1)?.minute ?? -1) && count >= 0))
      throw new Error(`${file}:${i + 1}: expected minute,count with rising minutes, such as 5,120`);
    rows.push({ minute, count });
  });
  if (rows.length < 2 || rows.every(({ count }) => count === 0)) throw new Error(`${file}: needs two rows and traffic`);
  return rows;
}

/** Records a second for each step, scaled to the peak. A row's count covers the time up to the next row. */
function toRates(rows: Row[]): Float64Array {
  const rates = rows.flatMap(({ minute, count }, i) => {
    const until = rows[i + 1]?.minute ?? 2 * minute - rows[i - 1].minute;
    return new Array(Math.round((until * 60) / STEP) - Math.round((minute * 60) / STEP)).fill(count / (until - minute));
  });
  const highest = rates.reduce((a, b) => Math.max(a, b));
  return Float64Array.from(rates, (rate) => (rate * PEAK) / highest);
}

/** All start with the same pods: the fewest that divide the partitions and carry the first rate. */
function firstSize(policy: string, rate: number) {
  const replicas = [1, 2, 3, 4, 6, 8].find((pods) => pods * POD_RATE >= rate) ?? 12;
  return { replicas, threadsPerPod: policy === 'ours' ? PARTITIONS / replicas : PEER_THREADS };
}

function summary(runs: Run[], slowRuns: Run[]) {
  const sum = (of: Run[], figure: (run: Run) => number) => of.reduce((total, run) => total + figure(run), 0);
  const days = sum(runs, (run) => (run.pods.length * STEP) / 86_400);
  return {
    podHours: Math.round(sum(runs, (run) => run.podHours)),
    lateMinutes: sum(runs, (run) => run.lateMinutes),
    resizesPerDay: Number((sum(runs, (run) => run.resizes) / days).toFixed(1)),
    lateMinutesSlowPods: sum(slowRuns, (run) => run.lateMinutes),
  };
}

async function readTraces(folder: string): Promise<[string, Row[]][]> {
  const files = readdirSync(folder).filter((name) => /\.csv$/i.test(name));
  if (files.length === 0) throw new Error(`TRACES: ${folder} holds no CSV file`);
  return Promise.all(files.sort().map(async (file) => [file, await readTrace(join(folder, file))]));
}

async function main() {
  const { TRACES, SVG } = process.env;
  const traces: [string, Row[]][] = TRACES ? await readTraces(TRACES) : [['generated', generatedTrace()]];
  const panels = traces.map(([trace, rows]): Panel & { slow: Record<string, Run> } => ({
    trace,
    rates: toRates(rows),
    runs: {},
    slow: {},
  }));
  for (const { trace, rates, runs, slow } of panels) {
    const table: Record<string, object> = {};
    for (const [name, policy] of Object.entries(POLICIES)) {
      runs[name] = simulate(rates, policy(), firstSize(name, rates[0]));
      slow[name] = simulate(rates, policy(), firstSize(name, rates[0]), SLOW);
      const [worstSeconds, worstSecondsSlowPods] = [runs, slow].map((of) => Math.round(of[name].worstSeconds));
      table[name] = { ...summary([runs[name]], [slow[name]]), worstSeconds, worstSecondsSlowPods };
    }
    console.log(trace);
    console.table(table);
  }
  if (SVG) writeFileSync(SVG, draw(panels));
  const totals = Object.keys(POLICIES).map((name) => [
    name,
    summary(
      panels.map(({ runs }) => runs[name]),
      panels.map(({ slow }) => slow[name]),
    ),
  ]);
  console.log('All traces');
  console.table(Object.fromEntries(totals));
  console.log(JSON.stringify(Object.fromEntries(totals.filter(([name]) => name !== 'oursTuned'))));
}

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
