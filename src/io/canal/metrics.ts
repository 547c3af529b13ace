import { parseMetrics, type Sample } from '../../core/canal/metrics.js';
import { getText } from '../http.js';

/** One instance's figures, or undefined if Canal does not give them in time. Never rejects. */
export async function readMetrics(url: string, destination: string, deadline = 3000): Promise<Sample | undefined> {
  try {
    return parseMetrics(await getText(new URL(url), deadline), destination, Date.now());
  } catch {
    return undefined;
  }
}
