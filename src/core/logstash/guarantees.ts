import { parseBody, type Plugin, pluginsOf } from '../../api/logstash-syntax/index.js';
import type { Spec } from '../../api/pipeline.js';
import { idFormatOf } from '../../api/elasticsearch.js';
import { type Finding, finding, listOf } from '../model/findings.js';
import type { Observation } from '../model/observation.js';
import { matcherOf } from '../model/topic-rules.js';

/* What the user's filters and outputs mean for delivery and for order. */

/** They return before an event has gone on, so its offset is committed while it is still in memory. */
const HOLDING_FILTERS = new Set(['aggregate', 'collate', 'elapsed', 'metrics', 'multiline']);
const STATEFUL_FILTERS = new Set([...HOLDING_FILTERS, 'memcached', 'throttle']);
/** They return only once their destination has the events. */
const WAITING_OUTPUTS = new Set(['elasticsearch', 'http', 'kafka', 'logstash', 'null', 'opensearch', 'stdout']);

/** Ruby code keeps state in instance, class or global variables. A script in a file may. */
const isStatefulRuby = ({ name, attributes }: Plugin) =>
  name === 'ruby' &&
  attributes.some(
    ({ name: option, value }) =>
      option === 'path' || ('text' in value && /(?<!["'[\w])@@?[a-z_]|\$[a-z_]{2}/i.test(value.text)),
  );

function inspect({ logstash }: Spec) {
  const [filters = [], outputs = []] = [logstash.filter, logstash.output].map((text) =>
    pluginsOf(parseBody(text ?? '')),
  );
  const namesOf = (plugins: Plugin[]) => [...new Set(plugins.map(({ name }) => name))];
  return {
    holding: namesOf(filters.filter(({ name }) => HOLDING_FILTERS.has(name))),
    buffering: namesOf(outputs.filter(({ name }) => !WAITING_OUTPUTS.has(name))),
    hasState: filters.some((plugin) => STATEFUL_FILTERS.has(plugin.name) || isStatefulRuby(plugin)),
    hasOutput: outputs.length > 0,
  };
}

const inspected = new WeakMap<Spec, ReturnType<typeof inspect>>();
const pluginsIn = (spec: Spec) => inspected.get(spec) ?? inspected.set(spec, inspect(spec)).get(spec)!;

/** Whether the pods that read these topics must keep events in order, which takes a single worker. */
export function needsOrder(spec: Spec, topics: string[]): boolean {
  if (String(spec.logstash.settings?.['pipeline.ordered']) === 'true') return true;
  const { hasState, hasOutput } = pluginsIn(spec);
  return topics.some((topic) => {
    const rule = matcherOf(spec).ruleOf(topic);
    // Canal's rows carry versions, and the records' own ids never meet.
    return rule?.ordering === 'Key' && (hasState || hasOutput || (!rule.format && idFormatOf(spec.elasticsearch)));
  });
}

/** Names what "every record arrives" cannot cover, and a setting that order overrides. */
export function guaranteeFindings(spec: Spec, { workloads, topics }: Observation): Finding[] {
  const { holding, buffering } = pluginsIn(spec);
  const theirs = [...workloads.values()].filter(({ target }) => target).map(({ name }) => name);
  const gaps = [
    theirs.length > 0 && `Deployment ${listOf(theirs)} commits records before they are indexed`,
    holding.length > 0 && `the filter ${listOf(holding)} holds events in memory`,
    buffering.length > 0 && `the output ${listOf(buffering)} may buffer events`,
  ].filter((gap) => gap !== false);
  const findings: Finding[] = [];
  if (gaps.length > 0)
    findings.push(finding('DeliveryNotGuaranteed', 'info', `A pod that is killed can lose events: ${listOf(gaps)}.`));
  const workers = Number(spec.logstash.settings?.['pipeline.workers']);
  if (workers > 1 && needsOrder(spec, [...topics.keys(), ...matcherOf(spec).named])) {
    const message = `Pods that read a topic with ordering: Key run one worker and not ${workers}, so that a later record wins. Add pods for speed, or set ordering: None if order does not matter.`;
    findings.push(finding('OneWorkerForOrder', 'info', message));
  }
  return findings;
}
