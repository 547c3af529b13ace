// Times the built command on configurations of growing size, start-up included. Needs `npm run build`.
import { spawnSync } from 'node:child_process';
import { conf, KAFKA, largeConf } from '../offline/import/helpers.js';

const COMMAND = process.argv[2] ?? 'dist/cli/main.js';
const SIZES = [1000, 250_000, 500_000, 1_000_000];
const RUNS = 3;
const TARGET_SECONDS = 2;
const PRELOAD = `data:text/javascript,import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.cpuUsage())));`;

const repeated = (bytes: number, piece: (i: number) => string) => {
  let text = '';
  for (let i = 0; text.length < bytes; i++) text += piece(i);
  return text;
};

/** Each with the exit code that it must give. */
const SHAPES: Record<string, [(bytes: number) => string, number]> = {
  'Filters and conditionals': [largeConf, 0],
  'One table': [
    (bytes) => conf({ filter: `translate { dictionary => {\n${repeated(bytes, (i) => `"k${i}" => "v${i}"\n`)}} }` }),
    0,
  ],
  'One string': [
    (bytes) => conf({ filter: `ruby { code => "${repeated(bytes, (i) => `x = 'http://a:${i}'\n`)}" }` }),
    0,
  ],
  Comments: [(bytes) => repeated(bytes, (i) => `# 注释 ${i}, and a few more words\n`) + conf(), 0],
  'Outputs with passwords': [
    (bytes) =>
      conf({
        output: repeated(
          bytes,
          (i) =>
            `if [app] == "app-${i}" {\n  elasticsearch { hosts => ["https://es:9200"] index => "app-${i}-%{+YYYY.MM.dd}" user => "u" password => "Secret-1" }\n}\n`,
        ),
      }),
    0,
  ],
  'Unknown options': [
    (bytes) => conf({ input: `${KAFKA} ${repeated(bytes, (i) => `an_unknown_option_${i} => 1\n`)}` }),
    0,
  ],
  'A syntax error at the end': [(bytes) => `${largeConf(bytes)}}`, 2],
  'Past the nesting limit': [(bytes) => conf({ filter: `if ${'('.repeat(bytes)}` }), 2],
  'Past the size limit (50 times the size)': [(bytes) => ' '.repeat(Math.max(50 * bytes, 3_000_000)), 2],
};

function measure(input: string, expected: number) {
  const started = performance.now();
  const { status, output } = spawnSync(process.execPath, ['--import', PRELOAD, COMMAND, 'import', '-'], {
    input,
    stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
    maxBuffer: Infinity,
  });
  if (status !== expected) throw new Error(`exit ${status}, not ${expected}: ${String(output[2]).slice(-300)}`);
  const { user, system } = JSON.parse(String(output[3]));
  return { cpu: (user + system) / 1e6, wall: (performance.now() - started) / 1000 };
}

const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1];

console.log(`| CPU seconds | ${SIZES.map((bytes) => `${bytes / 1000} kB`).join(' | ')} | Elapsed, largest |`);
console.log(`|${' --- |'.repeat(SIZES.length + 2)}`);
for (const [name, [make, exit]] of Object.entries(SHAPES)) {
  const runs = SIZES.map(make).map((input) => Array.from({ length: RUNS }, () => measure(input, exit)));
  const cpu = runs.map((all) => median(all.map((one) => one.cpu)));
  const wall = median(runs.at(-1).map((one) => one.wall));
  console.log(`| ${name} | ${[...cpu, wall].map((seconds) => seconds.toFixed(2)).join(' | ')} |`);
  if (cpu.at(-1) >= TARGET_SECONDS) process.exitCode = 1;
}
