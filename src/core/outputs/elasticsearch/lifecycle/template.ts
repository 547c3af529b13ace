import { isDeepStrictEqual } from 'node:util';
import { type Finding, finding } from '../../../model/findings.js';
import { overlap } from '../globs.js';
import type { IndexNames } from '../index-names.js';
import type { LifecycleState, LifecycleStep } from './types.js';
import { countOf, namesOf } from './wording.js';

/**
 * Only one template applies to a new index, and patterns know no digits. So ours leaves out every pattern that another
 * template could match or that someone else's index does; those indices get the policy one by one.
 */
export function planTemplate(name: string, names: IndexNames, { templates, indices }: LifecycleState) {
  const current = templates.find((template) => template.name === name && template.ours);
  const others = templates.filter((template) => template !== current);
  const strangers = indices.filter((index) => !names.includes(index.name));
  const rivals = others.filter((other) => other.patterns.some((a) => names.patterns.some((b) => overlap(a, b))));
  const isFree = (pattern: string) => {
    const head = pattern.slice(0, pattern.indexOf('*'));
    return (
      !rivals.some((rival) => rival.patterns.some((theirs) => overlap(theirs, pattern))) &&
      !strangers.some((index) => index.name.startsWith(head) && overlap(index.name, pattern))
    );
  };
  const patterns = others.some((other) => other.name === name) ? [] : names.patterns.filter(isFree);

  const steps: LifecycleStep[] = [];
  const live = names.patterns.filter((pattern) => current?.patterns.includes(pattern));
  const captured = strangers
    .filter((index) => index.policy === name && live.some((pattern) => overlap(index.name, pattern)))
    .map((index) => index.name);
  if (captured.length > 0) {
    const text = `Policy ${name} taken off ${countOf(captured)} that only looked like ours: ${namesOf(captured)}`;
    steps.push({ kind: 'Detach', indices: captured, text });
  }
  if (patterns.length > 0 && !isDeepStrictEqual(patterns, current?.patterns)) {
    const text = `Index template ${name} gives the policy to new indices of ${namesOf(patterns)}`;
    steps.push({ kind: 'PutTemplate', patterns, text });
  } else if (patterns.length === 0 && current) {
    steps.push({
      kind: 'DeleteTemplate',
      text: `Index template ${name} removed: new indices get the policy one by one`,
    });
  }

  const findings: Finding[] = [];
  const streams = rivals.filter((rival) => rival.makesDataStreams).map((rival) => rival.name);
  if (streams.length > 0) {
    const message =
      `Template ${namesOf(streams)} turns names like this pipeline's into data streams, which follow that template's ` +
      'policy and not elasticsearch.lifecycle: set elasticsearch.index to a name that it does not match.';
    findings.push(finding('LifecycleDataStream', 'warning', message));
  }
  return { steps, findings };
}
