import { parseStart } from '../../api/canal.js';
import { finding, listOf } from '../model/findings.js';
import { change } from '../model/changes.js';
import { stall, wait } from '../model/step-context.js';
import { type CanalContext, partitionsInForce, stopCanal, writeRecord } from './context.js';
import { canalNameOf } from './objects.js';
import { EXIT_VOLUME_EMPTIED, formatPosition, lastPositionOf } from './state.js';

/** Stops Canal if its volume is going or empty, and begins a new one when that skips nothing unasked. */
export function ensurePosition(context: CanalContext): boolean {
  const { state, canal, record } = context;
  const { claim, set, pod } = state;
  const emptied = record.pin !== undefined && pod?.exitCode === EXIT_VOLUME_EMPTIED;
  if ((record.pin ?? record.start) && !claim?.terminating && !emptied) return true;

  const spent = canal.startFrom === set?.spentStartFrom ? canal.startFrom : undefined;
  const why = emptied ? 'its volume has been emptied' : 'its volume claim was deleted, or holds no position';
  stopCanal(context, spent, { ...change('CanalStopped', `Canal is stopped, since ${why}`), warning: true });
  if (emptied && !claim?.terminating) writeRecord(context, { partitions: record.partitions });

  const startFrom = chooseStart(context, spent);
  return startFrom !== undefined && beginVolume(context, startFrom);
}

function beginVolume(context: CanalContext, startFrom: string): boolean {
  const { claim, set, pod } = context.state;
  if (pod || set?.replicas || set?.observed === false || claim?.terminating) {
    wait(context, `start Canal from ${startFrom}`, 'its old pod and volume claim to go');
    return false;
  }
  const unread = context.topics.filter(
    ({ name }) => ![...context.observation.workloads.values()].some(({ topics }) => topics.includes(name)),
  );
  // Or its first rows would look like an old backlog, which waits for logstash.startFrom.
  if (unread.length > 0) {
    wait(context, 'start Canal', `a group that reads ${listOf(unread.map(({ name }) => name))}`);
    return false;
  }
  writeRecord(context, { start: parseStart(startFrom), partitions: partitionsInForce(context) });
  return true;
}

function chooseStart(context: CanalContext, spent: string | undefined): string | undefined {
  const { state, canal, topics, pipeline, observation } = context;
  const last = lastPositionOf(state);
  const { startFrom } = canal;
  if ((parseStart(startFrom ?? '')?.time ?? 0) > observation.now) {
    const message = `canal.startFrom ${startFrom} lies in the future, and Canal would skip to the end: give a past time`;
    stall(context, finding('CanalStartInFuture', 'error', message));
    return undefined;
  }
  const written = topics.filter(({ end }) => end.some((offset) => offset > 0n)).map(({ name }) => name);
  if (last === undefined && written.length === 0) return startFrom ?? 'Latest';
  if (startFrom !== undefined && (startFrom !== spent || startFrom === last)) return startFrom;

  const known = last
    ? `Canal has lost its position with the contents of volume claim ${canalNameOf(pipeline)}. The last known one is ${last}: set canal.startFrom to that to skip nothing, provided that no table was altered since`
    : `${listOf(written)} already held records, and Canal has no position: set canal.startFrom to the file:offset where their writer stopped, or to a time before that`;
  const again = spent ? ` Its present value was set before the loss; to use that, remove it and set it again.` : '';
  stall(context, finding('CanalStartFromNeeded', 'error', `${known}. Latest skips all changes until now.${again}`));
  return undefined;
}

/** Stores the pin once Canal has logged one. False while a restart could skip rows that it has read. */
export function storePin(context: CanalContext): boolean {
  const { log, pod, samples } = context.state;
  if (context.record.pin) return true;
  if (log?.position) {
    const message = `Canal is pinned at ${formatPosition(log.position)}: without a cursor it replays from there`;
    writeRecord(context, { partitions: context.record.partitions, pin: log.position }, [
      change('CanalPinned', message),
    ]);
    return true;
  }
  wait(context, "pin Canal's position", 'Canal to log where it starts in the binlog');
  const { file, time } = context.record.start ?? {};
  return (file ?? time) !== undefined || !pod?.running || samples.at(-1)?.produced === -1;
}
