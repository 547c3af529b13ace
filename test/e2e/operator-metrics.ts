import { waitFor } from '../cluster/wait.js';

export const request = ({ url }: { url: string }, path: string) =>
  fetch(url + path, { signal: AbortSignal.timeout(30_000) });

/** The sum of an operator's series whose lines start with this text. */
export async function metricOf(operator: { url: string }, start: string) {
  const lines = (await (await request(operator, '/metrics')).text()).split('\n');
  return lines.filter((line) => line.startsWith(start)).reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

/** To show that an operator does nothing, wait until it has had the chance. */
export async function waitForPasses(operator: { url: string }, count: number) {
  const passes = () => metricOf(operator, 'syncpipeline_passes_total');
  const goal = (await passes()) + count;
  await waitFor(`${count} more passes`, async () => (await passes()) >= goal);
}
