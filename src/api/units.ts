import { z } from 'zod';

const NUMBER = '[0-9]+(\\.[0-9]+)?';
const COUNTS = { '': 1, k: 1e3, M: 1e6, G: 1e9 };
const MILLIS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const SECONDS = { s: 1, min: 60, h: 3600, d: 86_400 };
const BYTES = { '': 1, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40 };

const unitOf = (text: string) => text.replace(/^[0-9.]+/, '');

/** A string with a unit. The API server checks it by a CEL rule, which unlike `pattern` can name a right value. */
function quantity(pattern: string, message: string, read: (text: string) => number) {
  return z
    .string({ error: message })
    .max(24, message)
    .refine((text) => new RegExp(pattern).test(text), message)
    .meta({ 'x-kubernetes-validations': [{ rule: `self.matches(r'${pattern}')`, message }] })
    .transform(read);
}

/** Records a second. */
export const rate = quantity(
  `^${NUMBER}[kMG]?/(s|min|h|d)$`,
  'must be a rate such as 500/s, 10k/s or 1M/min',
  (text) => {
    const [count, per] = unitOf(text).split('/') as [keyof typeof COUNTS, keyof typeof SECONDS];
    return (parseFloat(text) * COUNTS[count]) / SECONDS[per];
  },
);

/** Milliseconds. */
export const duration = quantity(`^(${NUMBER}[smhd])+$`, 'must be a duration such as 30s, 5m, 1h30m or 7d', (text) =>
  (text.match(/[0-9.]+[smhd]/g) ?? []).reduce(
    (sum, part) => sum + parseFloat(part) * MILLIS[unitOf(part) as keyof typeof MILLIS],
    0,
  ),
);

/** Bytes. */
export const size = quantity(
  `^${NUMBER}(k|M|G|Ki|Mi|Gi|Ti)?$`,
  'must be a size such as 512Ki, 10Mi or "1048576"',
  (text) => Math.ceil(parseFloat(text) * BYTES[unitOf(text) as keyof typeof BYTES]),
);

export const positiveRate = rate.refine((value) => value > 0, 'must be above zero, such as 10k/s');
export const positiveDuration = duration.refine((value) => value > 0, 'must be above zero, such as 5m');

const TIME = z.iso.datetime({ offset: true });

/** Epoch milliseconds of an RFC 3339 time that gives its offset. */
export const parseTime = (text: string) => (TIME.safeParse(text).success ? Date.parse(text) : undefined);

const short = (value: number) => String(Number(value.toPrecision(3)));

/** Three significant digits: 950, 33.3k, 148M. */
export function formatCount(value: number): string {
  const rounded = Number(value.toPrecision(3));
  const [suffix, factor] = Object.entries(COUNTS).findLast(([, f]) => rounded >= f) ?? ['', 1];
  return rounded < 1 ? String(Number(value.toFixed(2))) : short(rounded / factor) + suffix;
}

export const formatRate = (perSecond: number) => `${formatCount(perSecond)}/s`;

/** The two largest units: 45s, 5m, 1h30m, 7d. */
export function formatDuration(millis: number): string {
  const whole = Math.round(millis / 1000) * 1000;
  const units = Object.entries(MILLIS).reverse();
  const first = units.findIndex(([, factor]) => whole >= factor);
  if (first < 0) return '0s';
  return units
    .map(([unit, factor], i) => [Math.floor((whole % (units[i - 1]?.[1] ?? Infinity)) / factor), unit] as const)
    .slice(first, first + 2)
    .map(([count, unit]) => (count > 0 ? `${count}${unit}` : ''))
    .join('');
}

/** Exact, and valid in a manifest: 10Mi, or 1048588. */
export function formatSize(bytes: number): string {
  const unit = (['Gi', 'Mi', 'Ki'] as const).find((u) => bytes > 0 && bytes % BYTES[u] === 0);
  return unit ? `${bytes / BYTES[unit]}${unit}` : String(bytes);
}
