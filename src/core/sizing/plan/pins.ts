import { type Pipeline, REPLICAS_ANNOTATION } from '../../../api/pipeline.js';
import { type Finding, finding, listOf } from '../../model/findings.js';

const MOST_PODS = 1000;

/** By group, the pinned pods. `keep` stands for an entry that names the group but no count that can be read. */
export type Pins = Map<string, number | 'keep'>;

/** Reads the annotation that pins groups, such as `main=3,orders=0`. A bad entry does not void the good ones. */
export function pinsOf({ metadata }: Pipeline, groups: string[]): { pins: Pins; findings: Finding[] } {
  const pins: Pins = new Map();
  const faults: string[] = [];
  const text = metadata.annotations?.[REPLICAS_ANNOTATION] ?? '';
  for (const entry of text.split(/[,\n]/).map((part) => part.trim())) {
    if (entry === '') continue;
    const name = /^[^=:\s]*/.exec(entry)![0];
    const count = Number(/^\s*=\s*(\d+)$/.exec(entry.slice(name.length))?.[1]);
    const quoted = JSON.stringify(entry.slice(0, 60));
    if (!groups.includes(name)) faults.push(`${quoted} names no group`);
    else if (count <= MOST_PODS && (pins.get(name) ?? count) === count) pins.set(name, count);
    else {
      const fault = count <= MOST_PODS ? 'contradicts another entry' : `gives no count from 0 to ${MOST_PODS}`;
      faults.push(`${quoted} ${fault}, so the group keeps its size`);
      pins.set(name, 'keep');
    }
  }
  if (faults.length === 0) return { pins, findings: [] };
  const message =
    `In the annotation ${REPLICAS_ANNOTATION}, ${listOf(faults, 3)}. ` +
    `Write it as ${groups[0] ?? 'main'}=3, with commas between groups; the groups are ${listOf(groups)}.`;
  return { pins, findings: [finding('PinInvalid', 'warning', message)] };
}
