import type { LifecycleStep, Phases } from '../../core/outputs/elasticsearch/lifecycle/types.js';
import type { Client } from './client.js';

/** In the `_meta` of what we make. A policy or template without it is someone else's. */
export const MARK = { managed_by: 'syncpipeline' };

/** Elasticsearch's units of time, in milliseconds. */
export const TIME_UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Elasticsearch refuses a request line over 4 KB. */
const LONGEST_LIST = 3000;

/** The requests of one step, to be made in order. */
export function requestsOf(client: Client, name: string, step: LifecycleStep): (() => Promise<void>)[] {
  switch (step.kind) {
    case 'PutPolicy': {
      const policy = { _meta: { ...MARK, since: step.since }, phases: phasesOf(step.phases) };
      return [() => client.write('writing the policy', 'PUT', `/_ilm/policy/${name}`, { policy })];
    }
    case 'PutTemplate': {
      // At the lowest priority, ours can displace no template that someone adds later.
      const template = { settings: { 'index.lifecycle.name': name } };
      const body = { _meta: MARK, index_patterns: step.patterns, priority: 0, template };
      return [() => client.write('writing the index template', 'PUT', `/_index_template/${name}`, body)];
    }
    case 'DeleteTemplate':
      return [() => client.write('removing the index template', 'DELETE', `/_index_template/${name}`)];
    case 'Attach':
    case 'Detach': {
      const attach = step.kind === 'Attach';
      // A policy that someone has set since we looked is preserved.
      const path = (list: string) => `/${list}/_settings?preserve_existing=${attach}`;
      const body = { 'index.lifecycle.name': attach ? name : null };
      return listsOf(step.indices).map(
        (list) => () => client.write("setting indices' policy", 'PUT', path(list), body),
      );
    }
  }
}

function phasesOf({ warmAfter, warmNodeAttributes = {}, deleteAfter }: Phases) {
  // Without actions, the warm phase moves an index to the data_warm tier.
  const byAttribute = { allocate: { require: warmNodeAttributes }, migrate: { enabled: false } };
  const actions = Object.keys(warmNodeAttributes).length > 0 ? byAttribute : {};
  return {
    warm: warmAfter && { min_age: ageOf(warmAfter), actions },
    delete: deleteAfter && { min_age: ageOf(deleteAfter), actions: { delete: {} } },
  };
}

/** Elasticsearch takes one unit and no fraction. */
function ageOf(millis: number): string {
  const whole = Math.ceil(millis);
  const [unit, factor] = Object.entries(TIME_UNITS).find(([, size]) => whole % size === 0)!;
  return `${whole / factor}${unit}`;
}

export function listsOf(indices: string[]): string[] {
  const lists: string[] = [];
  for (const index of indices.map(encodeURIComponent)) {
    const fits = lists.length > 0 && lists.at(-1)!.length + index.length < LONGEST_LIST;
    lists.push(fits ? `${lists.pop()},${index}` : index);
  }
  return lists;
}
