import { finding } from '../model/findings.js';
import { describeStrangers, hasStrangers } from '../model/members.js';
import { MAIN } from '../model/names.js';
import { renderConfigCheck } from '../logstash/workloads.js';
import { change } from '../model/changes.js';
import { type Context, ensure, stall, wait } from '../model/step-context.js';

const TAKE_OVER = 'take over';

/** Names those who share our groups, if anyone does. */
export function strangers({ pipeline, observation }: Pick<Context, 'pipeline' | 'observation'>): string | undefined {
  const shared = [...observation.groups.keys()].filter((group) => hasStrangers(pipeline, observation, group));
  return shared.map((group) => describeStrangers(pipeline, observation, group)).join(', and ') || undefined;
}

/**
 * While a hand-made setup reads, we start nothing. Its owner is asked to stop it only once we are ready to follow:
 * Logstash has accepted our configuration, and the rates are known. Returns the children that this needs.
 */
export function takeOver(context: Context, members: string): string[] {
  const { observation, pipeline, ratesKnown } = context;
  const { configMap, pod } = renderConfigCheck(pipeline, MAIN, observation);
  const { name } = pod.metadata;
  const result = observation.configCheck?.name === name ? observation.configCheck.result : undefined;
  if (result === undefined) {
    ensure(context, configMap);
    ensure(context, pod, [change('ConfigCheckStarted', `pod ${name} checks our configuration before the takeover`)]);
  }
  if (result === 'Failed') {
    const cause =
      observation.configCheck?.message ||
      `Read why with kubectl -n ${pipeline.metadata.namespace} logs ${name}, then correct spec.logstash, or delete that pod to retry.`;
    const message = `Logstash refused the configuration; keep the old pods running. ${cause}`;
    stall(context, finding('ConfigCheckFailed', 'error', message));
  } else if (result !== 'Passed') {
    const failure = observation.configCheck?.failure ? ` (it is in ${observation.configCheck.failure})` : '';
    wait(context, TAKE_OVER, `pod ${name} to check our Logstash configuration${failure}`);
  } else if (!ratesKnown) wait(context, TAKE_OVER, "a first measurement of the topics' rates");
  else {
    const message = `Our configuration passed Logstash's check. Stop ${members}, for example by scaling their Deployment to 0; we go on from their offsets.`;
    context.out.findings.push(finding('StopOldConsumers', 'warning', message));
    wait(context, TAKE_OVER, `you to stop ${members}`);
  }
  return [configMap.metadata.name, name];
}
