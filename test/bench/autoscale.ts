/**
 * Replays traffic traces through the shipped sizing rule, beside KEDA's and the Flink autoscaler's.
 * TRACES is a folder of CSV files with the columns minute and count; SVG is where to draw.
 */
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readText } from '../../src/cli/read-text.js';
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

/** Records a second for each step, scaled to the peak. A row's count covers the time up to the next row. */
async function readTrace(file: string): Promise<Float64Array> {
  const lines = (await readText(file, 64 * 2 ** 20)).split('\n').map((line) => line.replaceAll('"', '').trim());
  const rows: { minute: number; count: number }[] = [];
  lines.forEach((line, i) => {
    if (line === '' || /^minute\s*,\s*count$/i.test(line)) return;
    const [, minute, count] = (/^([\d.]+)\s*,\s*([\d.]+)$/.exec(line) ?? []).map(Number);
    if (!(minute > (rows.at(-1)?.minute ?? -1) && count >= 0))
      throw new Error(`${file}:${i + 1}: expected minute,count with rising minutes, such as 5,120`);
    rows.push({ minute, count });
  });
  if (rows.length < 2 || rows.every(({ count }) => count === 0)) throw new Error(`${file}: needs two rows and traffic`);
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

async function main() {
  const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
  const folder = process.env.TRACES || here('../../../shared/traces');
  const files = existsSync(folder) ? readdirSync(folder).filter((name) => /\.csv$/i.test(name)) : [];
  if (files.length === 0) return console.log(`Skipped: no CSV file in ${folder}. Set TRACES to a folder of traces.`);

  const panels: (Panel & { slow: Record<string, Run> })[] = [];
  for (const file of files.sort())
    panels.push({ trace: file, rates: await readTrace(join(folder, file)), runs: {}, slow: {} });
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
  writeFileSync(process.env.SVG || here('../../docs/benchmarks/autoscale.svg'), draw(panels));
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
