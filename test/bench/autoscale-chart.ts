import { LATE, type Run, STEP } from './autoscale-model.js';

export interface Panel {
  trace: string;
  rates: Float64Array;
  runs: Record<string, Run>;
}

const LINES = [
  { key: 'flinkTuned', label: 'Flink autoscaler, tuned', colour: '#009e73' },
  { key: 'kedaTuned', label: 'KEDA, tuned', colour: '#e69f00' },
  { key: 'ours', label: 'syncpipeline, defaults', colour: '#0050b4' },
];
const HOURS = 8;
const BOX = { width: 300, height: 110, left: 80, top: 70, gapX: 50, gapY: 25 };

const escaped = (words: string) => words.replace(/[<>&]/g, (c) => `&#${c.charCodeAt(0)};`);
const text = (x: number, y: number, words: string | number, more = '') =>
  `<text x="${x}" y="${y}" ${more}>${escaped(String(words))}</text>`;

/** One small chart, with a point for the highest value of each minute. */
function chart(x: number, y: number, ticks: number[], lines: { values: ArrayLike<number>; colour: string }[]) {
  const top = ticks.at(-1)!;
  const yOf = (value: number) => Number((y + BOX.height * (1 - Math.min(value, top) / top)).toFixed(1));
  const perMinute = 60 / STEP;
  const grid = ticks.map(
    (tick) =>
      `<path d="M${x} ${yOf(tick)}h${BOX.width}" stroke="#ddd"/>` +
      text(x - 6, yOf(tick) + 4, tick, 'text-anchor="end"'),
  );
  const paths = lines.map(({ values, colour }) => {
    const all = Array.from(values);
    const heights = Array.from({ length: Math.floor(all.length / perMinute) }, (_, minute) =>
      yOf(Math.max(...all.slice(minute * perMinute, (minute + 1) * perMinute))),
    );
    const points = heights.flatMap((height, minute) =>
      height === heights[minute - 1] && height === heights[minute + 1]
        ? []
        : `${(x + (BOX.width * minute) / (HOURS * 60)).toFixed(1)},${height}`,
    );
    return `<polyline points="${points.join(' ')}" fill="none" stroke="${colour}" stroke-width="1.2"/>`;
  });
  return [...grid, ...paths].join('\n');
}

/** Load, pods and lag in the hours around each trace's highest rate. */
export function draw(panels: Panel[]): string {
  const rowY = (row: number) => BOX.top + row * (BOX.height + BOX.gapY);
  const parts = panels.flatMap(({ trace, rates, runs }, column) => {
    const x = BOX.left + column * (BOX.width + BOX.gapX);
    const steps = (HOURS * 3600) / STEP;
    const peak = rates.indexOf(rates.reduce((a, b) => Math.max(a, b)));
    const from = Math.max(0, Math.min(peak - steps / 2, rates.length - steps));
    const lines = (of: (run: Run) => Float32Array) =>
      LINES.map(({ key, colour }) => ({ colour, values: of(runs[key]).subarray(from, from + steps) }));
    const load = rates.subarray(from, from + steps).map((rate) => rate / 1000);
    const hours = [0, 2, 4, 6, 8].map((hour) =>
      text(x + (BOX.width * hour) / HOURS, rowY(3) - 8, `${hour} h`, 'text-anchor="middle"'),
    );
    return [
      text(x, BOX.top - 14, trace, 'font-weight="bold"'),
      chart(x, rowY(0), [0, 100, 200, 300], [{ values: load, colour: '#444' }]),
      chart(
        x,
        rowY(1),
        [0, 10, 20, 30],
        lines((run) => run.pods),
      ),
      chart(
        x,
        rowY(2),
        [0, 100, 200, LATE],
        lines((run) => run.age),
      ),
      ...hours,
    ];
  });
  const titles = ['Load (k/s)', 'Pods', 'Oldest unread (s)'].map((title, row) =>
    text(0, 0, title, `text-anchor="middle" transform="translate(28 ${rowY(row) + BOX.height / 2}) rotate(-90)"`),
  );
  const legend = LINES.toReversed().map(({ label, colour }, i) => {
    const x = BOX.left + i * 190;
    return `<path d="M${x} 22h20" stroke="${colour}" stroke-width="3"/>${text(x + 26, 26, label)}`;
  });
  const size = `width="${BOX.left + Math.max(2, panels.length) * (BOX.width + BOX.gapX) - 20}" height="${rowY(3) + 10}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12" fill="#222">`,
    `<rect ${size} fill="#fff"/>`,
    ...legend,
    ...titles,
    ...parts,
    '</svg>\n',
  ].join('\n');
}
