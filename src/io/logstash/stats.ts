import type { Stats } from '../../core/model/logstash-stats.js';
import { authorityOf, getText } from '../http.js';
import { parseStats } from './parse-stats.js';

/** A pod's figures, or undefined if it does not give them in time. Never rejects. */
export async function readStats(ip: string, { port = 9600, deadline = 2000 } = {}): Promise<Stats | undefined> {
  try {
    const url = new URL(`http://${authorityOf(ip, port)}/_node/stats`);
    return parseStats(JSON.parse(await getText(url, deadline)), Date.now());
  } catch {
    return undefined;
  }
}
