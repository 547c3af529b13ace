import { formatSize } from '../../api/units.js';
import { finding, listOf } from '../model/findings.js';
import type { Observation } from '../model/observation.js';
import type { Plan, TopicPlan } from '../sizing/plan/types.js';
import { refusalFindings, refusedTopics } from '../model/refusals.js';
import { isAbsent, matcherOf } from '../model/topic-rules.js';
import { configured, created, grown } from '../model/changes.js';
import { type Context, requireUncached, stall, wait } from '../model/step-context.js';
import { configChanges, MAX_BYTES, wantedConfig } from './config.js';

const listedTopics = ({ workloads, pods }: Observation) =>
  new Set([...workloads.values(), ...pods].flatMap(({ topics }) => topics));

/** Named topics that never existed. One that our pods list was deleted by someone, and stays so. */
export function topicsToCreate(plan: Plan, observation: Observation): TopicPlan[] {
  const absent = plan.topics.filter(({ name }) => !observation.topics.has(name));
  const listed = absent.length > 0 ? listedTopics(observation) : undefined;
  return absent.filter(({ name }) => !listed?.has(name));
}

export const topicsToGrow = (plan: Plan, { topics }: Observation) =>
  plan.topics.filter(({ name, partitions }) => partitions > (topics.get(name)?.end.length ?? Infinity));

/** Creates, configures and grows topics. Returns those that it creates. */
export function topicSteps(context: Context, mayGrow: boolean): TopicPlan[] {
  reportDeletedTopics(context);
  reportLeaderless(context);
  context.out.findings.push(...refusalFindings(context.observation));
  const fresh = createTopics(context);
  setConfigs(context);
  if (mayGrow) addPartitions(context);
  return fresh;
}

function reportDeletedTopics(context: Context): void {
  const { observation, pipeline } = context;
  const matcher = matcherOf(pipeline.spec);
  const gone = [...listedTopics(observation)].filter((name) => isAbsent(observation, name) && matcher.ruleOf(name));
  if (gone.length === 0) return;
  const named = gone.some((name) => matcher.ruleOf(name)?.name);
  const message =
    `${listOf(gone)}: deleted from Kafka by someone else while our pods read it. Create it again, ` +
    `or ${named ? 'remove it from topics' : "add it to the pattern's exclude"}.`;
  context.out.findings.push({ ...finding('TopicDeleted', named ? 'error' : 'warning', message), stalls: named });
}

function reportLeaderless({ observation: { leaderless = [] }, out }: Context): void {
  if (leaderless.length === 0) return;
  const message =
    `${listOf(leaderless)}: a partition has no leader, so it cannot be read, and the topic is left out of all figures ` +
    `and changes. Bring back a broker that holds its replicas; kafka-topics --describe --unavailable-partitions lists them.`;
  out.findings.push(finding('TopicLeaderless', 'error', message));
}

/** Returns the topics that it creates. */
function createTopics(context: Context): TopicPlan[] {
  const { observation, pipeline, plan } = context;
  const { spec } = pipeline;
  const ours = topicsToCreate(plan, observation).filter((topic) => {
    const declaredBy = observation.declaredElsewhere?.get(topic.name);
    const step = `create ${topic.name} with ${topic.partitions} partitions`;
    if (declaredBy) wait(context, step, `Strimzi, whose KafkaTopic ${declaredBy} declares it`);
    else if (spec.kafka.manage.partitions === 'Recommend')
      wait(context, step, "Kafka's owners, as kafka.manage.partitions is Recommend");
    else return true;
    return false;
  });
  if (ours.length === 0) return ours;
  const brokerLimit = Number(observation.broker?.config?.['message.max.bytes'] ?? 0);
  const topics = ours.map((topic) => ({
    name: topic.name,
    partitions: topic.partitions,
    replicationFactor: topic.rule.replicationFactor,
    config: spec.kafka.manage.config === 'Apply' ? wantedConfig(spec, topic, brokerLimit) : {},
  }));
  context.out.steps.push({ action: 'createTopics', topics, changes: created(ours) });
  return ours;
}

function addPartitions(context: Context): void {
  const growing = topicsToGrow(context.plan, context.observation);
  if (growing.length === 0 || !requireUncached(context)) return;
  const topics = growing.map(({ name, partitions }) => ({ name, partitions }));
  context.out.steps.push({ action: 'addPartitions', topics, changes: grown(growing, context.observation) });
}

/** False, with a finding, when no topic setting could get a record of `maxMessageSize` through the broker. */
export function checkBrokerSize(context: Context): boolean {
  const wanted = context.pipeline.spec.maxMessageSize ?? 0;
  const most = Number(context.observation.broker?.config?.['socket.request.max.bytes'] ?? Infinity);
  if (wanted < most) return true;
  const message =
    `maxMessageSize ${formatSize(wanted)} is not below the broker's socket.request.max.bytes, ${formatSize(most)}, ` +
    `which would drop the connection. Lower maxMessageSize, or have that broker setting raised.`;
  stall(context, finding('MessageSizeAboveBroker', 'error', message));
  return false;
}

/** A size limit reaches the consumers before it reaches the topics. */
function consumersTakeSize({ observation, pipeline }: Context): boolean {
  const wanted = pipeline.spec.maxMessageSize ?? 0;
  return [...observation.workloads.values()].every(
    ({ target, replicas, rolledOut, maxMessageSize = 0 }) =>
      target !== undefined || replicas === 0 || wanted === 0 || (maxMessageSize >= wanted && rolledOut),
  );
}

function setConfigs(context: Context): void {
  const { observation, pipeline, plan, out } = context;
  const { changes, findings } = configChanges(pipeline.spec, observation, plan.topics);
  out.findings.push(...findings);
  const recommend = pipeline.spec.kafka.manage.config === 'Recommend';
  const managerOf = (name: string) => observation.topics.get(name)?.managedBy;
  const strimzis = changes.filter(({ name }) => managerOf(name));
  const managers = listOf(strimzis.flatMap(({ name }) => managerOf(name) ?? []));
  for (const { message } of configured(strimzis, observation)) {
    const advice = `${message} is needed: set it in the KafkaTopic ${managers}, which would undo a change of ours.`;
    out.findings.push(finding('TopicConfigManagedElsewhere', 'warning', advice));
  }
  const recommended = changes.filter(({ name }) => recommend && !managerOf(name));
  for (const { message } of configured(recommended, observation)) {
    const advice = `${message} is needed: have it set, or set kafka.manage.config to Apply.`;
    out.findings.push(finding('TopicConfigRecommended', 'warning', advice));
  }

  const refused = refusedTopics(observation, 'setConfigs');
  const ours = changes.filter(({ name }) => !recommend && !managerOf(name) && !refused.has(name));
  const early = consumersTakeSize(context) ? [] : ours.filter(({ config }) => MAX_BYTES in config);
  if (early.length > 0)
    wait(context, `raise ${MAX_BYTES} of ${listOf(early.map((t) => t.name))}`, 'pods that fetch records of that size');
  const topics = early.length > 0 ? ours.filter(({ config }) => !(MAX_BYTES in config)) : ours;
  if (topics.length > 0 && requireUncached(context))
    out.steps.push({ action: 'setConfigs', topics, changes: configured(topics, observation) });
}
