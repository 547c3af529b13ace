import { LOSSES_SEEN_ANNOTATION, type Pipeline } from '../../api/pipeline.js';
import type { Loss, Status } from '../../api/status.js';
import { parseTime } from '../../api/units.js';
import { type Finding, finding, listOf } from '../model/findings.js';
import type { Observation } from '../model/observation.js';
import type { Verdict } from './conditions.js';
import { records } from '../model/changes.js';

/*
 * Losses come from two places: the notes that our input leaves on its commits (plugins/syncpipeline/note.rb), and
 * commits that lie before the start of their partition. Status keeps them after both have gone.
 */

export interface Losses {
  /** The newest first. */
  open: Loss[];
  acknowledged: Loss[];
}

export const storedLosses = (status: Status | undefined): Losses => ({
  open: status?.losses ?? [],
  acknowledged: status?.acknowledgedLosses ?? [],
});

export const lostRecords = (losses: Loss[]) => losses.reduce((sum, { count }) => sum + count, 0);

const KINDS = new Map<string | undefined, Loss['what']>([
  ['erased', 'Erased'],
  ['cut', 'Cut'],
]);
/** How far ahead of ours the clocks of the pods and of whoever acknowledges may be. */
const CLOCK_SKEW = 5 * 60_000;

const timeText = (millis: number) => new Date(millis).toISOString().replace(/\.\d+Z$/, 'Z');
const placeOf = ({ topic, partition }: Pick<Loss, 'topic' | 'partition'>) => `${topic}/${partition}`;

function* notesOf({ groups, now }: Observation) {
  for (const { notes = [] } of groups.values())
    for (const { topic, partition, text } of notes.filter((note) => note.text.startsWith('sp1 ')))
      for (const [, kind, ...numbers] of text.matchAll(/ ([a-z]+),(\d{1,15}),(\d{1,15}),(\d{1,15}),(\d{1,11})\b/g)) {
        const [first = 0, last = 0, count = 0, seconds = 0] = numbers.map(Number);
        const when = timeText(Math.min(seconds * 1000, now + CLOCK_SKEW));
        yield { kind, when, topic, partition, offsets: { first, last }, count };
      }
}

/** The furthest commit of our groups on one partition. */
function commitOf({ groups }: Observation, topic: string, partition: number): number | undefined {
  let furthest: bigint | undefined;
  for (const { commits } of groups.values()) {
    const commit = commits.get(topic)?.[partition];
    if (commit !== undefined && commit > (furthest ?? -1n)) furthest = commit;
  }
  return furthest === undefined ? undefined : Number(furthest);
}

/** What Kafka has erased beyond the commits. */
function overtaken(observation: Observation): Loss[] {
  const losses: Loss[] = [];
  for (const { name: topic, start } of observation.topics.values())
    start.forEach((offset, partition) => {
      const [first, stored] = [offset > 0n ? commitOf(observation, topic, partition) : undefined, Number(offset)];
      if (first === undefined || first >= stored) return;
      const offsets = { first, last: stored - 1 };
      losses.push({
        what: 'Erased',
        when: timeText(observation.now),
        topic,
        partition,
        offsets,
        count: stored - first,
      });
    });
  return losses;
}

/** Our pods may still hold such records in memory, and will note exactly what they have missed. */
const isReadByOurInput = ({ pods, groups }: Observation, topic: string) =>
  pods.some((pod) => pod.commitsIndexed && pod.topics.includes(topic) && groups.get(pod.group)?.members.length);

/** One loss for two reports of it. It is news again only if it has grown. */
function joined(known: Loss, report: Loss): Loss {
  const first = Math.min(known.offsets.first, report.offsets.first);
  const last = Math.max(known.offsets.last, report.offsets.last);
  const count = known.what === 'Erased' ? last - first + 1 : Math.max(known.count, report.count);
  return count > known.count ? { ...report, offsets: { first, last }, count } : known;
}

function merged(known: Loss[], reports: Loss[]): { loss: Loss; reportedAt?: string }[] {
  const byPlace = new Map<string, { loss: Loss; reportedAt?: string }[]>();
  for (const [index, loss] of [...known, ...reports].entries()) {
    const key = `${loss.what} ${placeOf(loss)}`;
    const entries = byPlace.get(key) ?? byPlace.set(key, []).get(key)!;
    const reportedAt = index < known.length ? undefined : loss.when;
    const same = entries.find(
      ({ loss: { offsets } }) => offsets.first <= loss.offsets.last && loss.offsets.first <= offsets.last,
    );
    if (same) Object.assign(same, { loss: joined(same.loss, loss), reportedAt });
    else entries.push({ loss, reportedAt });
  }
  return [...byPlace.values()].flat();
}

function acknowledgement({ metadata }: Pipeline, now: number): { seen: number; findings: Finding[] } {
  const text = metadata.annotations?.[LOSSES_SEEN_ANNOTATION];
  const seen = text === undefined ? -Infinity : parseTime(text.trim());
  // A time to come would hide the losses until then.
  if (seen !== undefined && seen <= now + CLOCK_SKEW) return { seen, findings: [] };
  const message = `The annotation ${LOSSES_SEEN_ANNOTATION} acknowledges nothing: it must be a time that has passed, such as 2027-01-02T00:00:00Z.`;
  return { seen: -Infinity, findings: [finding('LossesSeenInvalid', 'warning', message)] };
}

function lossText({ metadata }: Pipeline, open: Loss[]): string {
  const part = (what: Loss['what'], sentence: (count: string, places: string) => string) => {
    const those = open.filter((loss) => loss.what === what);
    return those.length > 0 ? sentence(records(lostRecords(those)), listOf([...new Set(those.map(placeOf))], 3)) : '';
  };
  return (
    part(
      'Erased',
      (count, places) =>
        `Kafka erased up to ${count} of ${places} unread: send them again from their source, and raise the topic's retention. `,
    ) +
    part(
      'Cut',
      (count, places) =>
        `Elasticsearch refused ${count} of ${places}, too large to keep whole: they are in Kafka until retention. `,
    ) +
    `status.losses has the offsets. To acknowledge: kubectl -n ${metadata.namespace} annotate --overwrite sp ${metadata.name} ${LOSSES_SEEN_ANNOTATION}=${open[0]?.when}`
  );
}

export interface LossReport extends Losses {
  intact: Verdict;
  findings: Finding[];
}

/** Adds what this observation shows to the losses that are known, and takes away the acknowledged ones. */
export function trackLosses(pipeline: Pipeline, observation: Observation, known: Losses): LossReport {
  const notes = [...notesOf(observation)];
  const behind = overtaken(observation);
  const unconfirmed = behind.filter(({ topic }) => isReadByOurInput(observation, topic));
  const reports = [
    ...notes.flatMap(({ kind, ...loss }) => (KINDS.has(kind) ? [{ what: KINDS.get(kind)!, ...loss }] : [])),
    ...behind.filter((loss) => !unconfirmed.includes(loss)),
  ];
  const { seen, findings } = acknowledgement(pipeline, observation.now);
  const isNew = (time: string | undefined) => time !== undefined && Date.parse(time) > seen;
  const all = merged([...known.open, ...known.acknowledged], reports);
  const open = all
    .map(({ loss }) => loss)
    .filter(({ when }) => isNew(when))
    .sort((a, b) => b.when.localeCompare(a.when));
  // Our input will note again what we have seen by ourselves, so that stays known until it has.
  const mayReturn = ({ loss, reportedAt }: (typeof all)[number]) =>
    isNew(reportedAt) || unconfirmed.some((other) => placeOf(other) === placeOf(loss));
  const acknowledged = all.filter((entry) => !isNew(entry.loss.when) && mayReturn(entry)).map(({ loss }) => loss);

  for (const { topic, partition, offsets, count } of notes.filter(({ kind }) => kind === 'crash')) {
    if ((commitOf(observation, topic, partition) ?? 0) > offsets.first) continue;
    const message =
      `The record at offset ${offsets.first} of ${topic}, partition ${partition}, has crashed Logstash ${count} times, and nothing behind it is read. ` +
      `Mend logstash.filter or give the pods more memory; or drop it, with this at the start of the filter: ` +
      `if [@metadata][kafka][topic] == "${topic}" and [@metadata][kafka][partition] == ${partition} and [@metadata][kafka][offset] == ${offsets.first} { drop {} }`;
    findings.push(finding('RecordCrashesLogstash', 'error', message));
  }

  let intact: Verdict = { status: 'True', reason: 'NoLosses', message: 'No loss awaits acknowledgement.' };
  if (unconfirmed.length > 0) {
    const message = `Kafka has erased ${records(lostRecords(unconfirmed))} beyond the last commit of ${listOf(unconfirmed.map(placeOf), 3)}. Those that no pod holds in memory are lost: raise the topic's retention.`;
    findings.push(finding('UnreadRecordsErased', 'error', message));
    intact = { status: 'Unknown', reason: 'UnreadRecordsErased', message };
  }
  if (open.length > 0) {
    const message = lossText(pipeline, open);
    findings.push(finding('RecordsLost', 'error', message));
    intact = { status: 'False', reason: 'RecordsLost', message };
  }
  return { open, acknowledged, intact, findings };
}
