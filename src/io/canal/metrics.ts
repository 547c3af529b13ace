import { parseMetrics, type Sample } from '../../core/canal/metrics.js';

const MOST_BYTES = 4 * 2 ** 20;

/** One instance's figures, or undefined if Canal does not give them in time. Never rejects. */
export async function readMetrics(url: string, destination: string, deadline = 3000): Promise<Sample | undefined> {
  try {
    const response = await fetch(url, { redirect: 'error', signal: AbortSignal.timeout(deadline) });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      if ((size += chunk.length) > MOST_BYTES) return undefined;
      chunks.push(chunk);
    }
    return response.ok ? parseMetrics(Buffer.concat(chunks).toString(), destination, Date.now()) : undefined;
  } catch {
    return undefined;
  }
}
