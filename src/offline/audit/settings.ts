import type { Spec } from '../../api/pipeline.js';
import { formatDuration, formatSize } from '../../api/units.js';
import { type Finding, finding } from '../../core/model/findings.js';
import type { Measured } from '../../core/sizing/measure/types.js';
import type { Observation, TopicState } from '../../core/model/observation.js';
import { settingsOf } from '../../core/sizing/plan/settings.js';
import type { TopicPlan } from '../../core/sizing/plan/types.js';
import { alike } from '../../core/model/changes.js';

interface Subject {
  spec: Spec;
  observation: Observation;
  measured: Measured;
  topic: TopicState;
  planned: TopicPlan;
}

/** Its message follows the names of the topics that it holds for. A setting that is unknown is NaN, and passes. */
type Rule = (subject: Subject) => Finding | undefined;

const sizeBelowSpec: Rule = ({ spec: { maxMessageSize = 0 }, topic }) => {
  const limit = Number(topic.config['max.message.bytes']);
  if (!(limit < maxMessageSize)) return undefined;
  const message = `max.message.bytes is ${formatSize(limit)}, below maxMessageSize ${formatSize(maxMessageSize)}, so Kafka refuses a larger record until the setting is raised.`;
  return finding('TopicLimitTooLow', 'warning', message);
};

const sizeUnset: Rule = ({ spec, topic, planned }) => {
  if (spec.maxMessageSize || planned.rule.format !== 'CanalFlat' || !topic.config['max.message.bytes'])
    return undefined;
  const message =
    `a row larger than max.message.bytes, ${formatSize(Number(topic.config['max.message.bytes']))}, or than Canal's ` +
    `max.request.size stops Canal without any lag in Kafka. Set maxMessageSize, such as 10Mi, and give Canal the same.`;
  return finding('MessageSizeUnset', 'warning', message);
};

const sizeAboveLimits: Rule = ({ spec, observation, topic }) => {
  const size = spec.maxMessageSize ?? Number(topic.config['max.message.bytes']);
  const limits = {
    'segment.bytes': Number(topic.config['segment.bytes']),
    // A maxMessageSize past this one stalls the pipeline, with a finding of its own.
    "the broker's socket.request.max.bytes": spec.maxMessageSize
      ? NaN
      : Number(observation.broker?.config?.['socket.request.max.bytes']),
  };
  const lower = Object.entries(limits).find(([, limit]) => limit < size);
  if (!lower) return undefined;
  const message = `records of up to ${formatSize(size)} are allowed, but ${lower[0]} is ${formatSize(lower[1])} and refuses them. Raise it.`;
  return finding('SizeChainBroken', 'warning', message);
};

const retention: Rule = ({ spec, measured, topic, planned }) => {
  const kept = Number(topic.config['retention.ms']);
  if (!(kept > 0) || topic.config['cleanup.policy']?.includes('delete') === false) return undefined;
  const { maxLag, catchUpWithin } = settingsOf(spec, planned.group ?? '');
  const is = `retention.ms is ${formatDuration(kept)}`;
  if ((measured.topics.get(topic.name)?.lagSeconds ?? 0) * 1000 > kept / 2)
    return finding(
      'LagNearRetention',
      'warning',
      `${is}, and the oldest unread record is past half of that. Raise it under config until the backlog is gone.`,
    );
  if (kept >= maxLag + catchUpWithin) return undefined;
  const allowed = formatDuration(maxLag + catchUpWithin);
  return finding(
    'RetentionShort',
    'warning',
    `${is}, less than maxLag and catchUpWithin together (${allowed}), so a backlog that the spec allows can be erased. Raise it under config.`,
  );
};

const replication: Rule = ({ topic: { replicationFactor: copies = NaN, config } }) => {
  const inSync = Number(config['min.insync.replicas']);
  const both = `min.insync.replicas is ${inSync} with ${copies} replicas`;
  if (copies === 1)
    return finding(
      'SingleReplica',
      'warning',
      'one replica, so the loss of a broker loses unread records. Reassign the partitions to 3 brokers.',
    );
  if (inSync >= copies)
    return finding(
      'NoSpareReplica',
      'warning',
      `${both}, so one broker's restart stops producers that use acks=all. Use 3 replicas and min.insync.replicas 2.`,
    );
  if (inSync === 1 && copies > 1)
    return finding(
      'AcksOnOneReplica',
      'warning',
      `${both}, so an acknowledged record may be on one broker only. Use 3 replicas and min.insync.replicas 2.`,
    );
  return undefined;
};

const RULES = [sizeBelowSpec, sizeUnset, sizeAboveLimits, retention, replication];

/** Checks the live settings of each topic. Topics with the same fault share one finding. */
export function topicFindings(given: Omit<Subject, 'topic' | 'planned'>, topics: TopicPlan[]): Finding[] {
  const subjects = topics.flatMap((planned) => {
    const topic = given.observation.topics.get(planned.name);
    return topic ? [{ ...given, topic, planned }] : [];
  });
  return RULES.flatMap((rule) => {
    const faults = subjects.flatMap((subject) => {
      const fault = rule(subject);
      return fault ? [{ ...fault, topic: subject.topic.name }] : [];
    });
    const byMessage = new Map(faults.map((fault) => [fault.message, fault]));
    return alike(faults.map(({ topic, message }) => [topic, message])).map(([names, message]) => {
      const { code, severity } = byMessage.get(message)!;
      return { code, severity, message: `${names}: ${message}` };
    });
  });
}
