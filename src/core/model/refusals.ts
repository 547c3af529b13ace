import { type Finding, finding, plural } from './findings.js';
import type { Observation } from './observation.js';
import type { TopicAction } from './writes.js';

export const refusedTopics = ({ refusals = [] }: Observation, action: TopicAction) =>
  new Set(refusals.filter((refusal) => refusal.action === action).map(({ topic }) => topic));

/** One for each kind of write and of refusal, however many topics it concerns. */
export function refusalFindings({ refusals = [] }: Observation): Finding[] {
  const kinds = new Set(refusals.map(({ action, code }) => `${action} ${code}`));
  return [...kinds].map((kind) => {
    const [first, ...others] = refusals.filter(({ action, code }) => `${action} ${code}` === kind);
    const { code, message, stalls } = first!;
    const more = others.length > 0 ? `, and likewise for ${plural(others.length, 'more topic')}` : '';
    const text = `${message}${more}. It is tried again each minute, and the rest of the pipeline goes on.`;
    return { ...finding(code, stalls ? 'error' : 'warning', text), stalls };
  });
}
