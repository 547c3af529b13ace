import { formatDuration } from '../../api/units.js';
import { finding, listOf } from '../model/findings.js';
import { change } from '../model/changes.js';
import { requireUncached, wait } from '../model/step-context.js';
import { type CanalContext, partitionsInForce, stopCanal, writeRecord } from './context.js';
import { grownTopics, isReadyToDrain, obstacleTo } from './drain.js';

const LONGEST_DRAIN = 5 * 60_000;

/** Brings new partitions into force by a drain. True while Canal must stay stopped for it. */
export function repartition(context: CanalContext): boolean {
  const { pipeline, observation, state, timing, canal, out } = context;
  const { pin, drainingSince, gaveUp } = context.record;
  const partitions = partitionsInForce(context);
  const topics = grownTopics(pipeline.spec, observation, partitions);
  if (topics.length === 0) {
    if (drainingSince !== undefined) writeRecord(context, { pin, partitions });
    return false;
  }
  const counts = listOf(topics.map(({ name, end }) => `${name} ${partitions[name]} → ${end.length}`));
  const step = `spread Canal's rows over more partitions (${counts})`;
  const edit = `${pipeline.metadata.uid}/${pipeline.metadata.generation}`;
  const limit = timing.scaled(LONGEST_DRAIN);
  const tooLong = (waitingFor: string) =>
    `Canal keeps its old partition count (not ${counts}): it was stopped for ${formatDuration(limit)}, waiting for ${waitingFor}. Any edit of the spec tries again.`;
  const stop = () =>
    stopCanal(
      context,
      canal.startFrom,
      change('CanalStopped', `Canal is stopped until its readers drain: ${counts} partitions`),
    );

  if (drainingSince === undefined) {
    if (gaveUp?.edit === edit) out.findings.push(finding('RepartitionTimedOut', 'warning', tooLong(gaveUp.waitingFor)));
    else if (!pin || !isReadyToDrain(observation, topics))
      wait(context, step, 'Logstash to take up the new partitions');
    else {
      writeRecord(context, { pin: state.log?.position ?? pin, partitions, drainingSince: observation.now });
      stop();
      wait(context, step, "Canal's pod to stop");
      return true;
    }
    return false;
  }

  const obstacle = requireUncached(context)
    ? obstacleTo(observation, state, topics)
    : { waitingFor: 'a drain', passing: true };
  const stopped = formatDuration(observation.now - drainingSince);
  if (!obstacle) {
    const grown = Object.fromEntries(topics.map(({ name, end }) => [name, end.length]));
    const message = `${counts} partitions for Canal, after every reader had drained in ${stopped}`;
    writeRecord(context, { pin, partitions: { ...partitions, ...grown } }, [change('Repartitioned', message)]);
    return false;
  }
  const { waitingFor, passing } = obstacle;
  if (!passing && observation.now - drainingSince > limit) {
    const warning = { ...change('RepartitionTimedOut', tooLong(waitingFor)), warning: true };
    writeRecord(context, { pin, partitions, gaveUp: { edit, waitingFor } }, [warning]);
    return false;
  }
  stop();
  wait(context, step, waitingFor);
  return true;
}
