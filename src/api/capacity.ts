import { Cron } from 'croner';
import { z } from 'zod';
import { cel, count } from './fields.js';
import { uniqueNames } from './topics.js';
import { parseTime, positiveDuration, positiveRate } from './units.js';

const WHEN = 'give either start or schedule, such as start: "2027-01-02T00:00:00+08:00"';
const ZONE = 'timeZone goes with schedule; a start gives its own offset';
const START = 'must be a time with its offset, such as "2027-01-02T00:00:00+08:00"';
const SCHEDULE = 'must be five cron fields that name a time which comes, such as "30 11 * * *"';
const TIME_ZONE = 'must be an IANA time zone such as Asia/Shanghai';
const PERCENT = 'must be a whole number from 101 to 10000, such as 200 for double';

export const cronOf = (schedule: string, timeZone = 'UTC') =>
  new Cron(schedule, { timezone: timeZone, mode: '5-part' });

/** Croner finds a wrong field or zone only when it looks for a run, and gives none for a day such as 30 February. */
function hasRun(schedule: string, timeZone?: string): boolean {
  try {
    return cronOf(schedule, timeZone).nextRun(new Date(Date.UTC(2024, 0))) !== null;
  } catch {
    return false;
  }
}

const peak = z
  .strictObject({
    name: z.string().min(1).max(63).describe('Shown in Events and status.'),
    start: z
      .string({ error: START })
      .max(40)
      .refine((text) => parseTime(text) !== undefined, START)
      .meta(cel({ rule: "self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(Z|[-+][0-9:]+)$')", message: START }))
      .optional()
      .describe('A one-off start, with its offset: 2027-01-02T00:00:00+08:00.'),
    schedule: z
      .string({ error: SCHEDULE })
      .max(128)
      .refine((text) => /^\s*([^\s:]+\s+){4}[^\s:]+\s*$/.test(text) && hasRun(text), SCHEDULE)
      .meta(cel({ rule: "self.matches(r'^\\s*(\\S+\\s+){4}\\S+\\s*$')", message: SCHEDULE }))
      .optional()
      .describe('A recurring start, as five cron fields.'),
    timeZone: z
      .string({ error: TIME_ZONE })
      .max(64)
      .refine((zone) => zone !== '' && hasRun('0 0 * * *', zone), TIME_ZONE)
      .optional()
      .describe('The IANA time zone of schedule. Default: UTC.'),
    duration: positiveDuration.describe('How long it lasts.'),
    percent: z
      .int({ error: PERCENT })
      .min(101, PERCENT)
      .max(10_000, PERCENT)
      .describe('Traffic as a percentage of the rate before it; 200 is double.'),
    lead: positiveDuration.prefault('15m').describe('How long before the start the pods are added.'),
  })
  .superRefine(({ start, schedule, timeZone, duration, lead }, context) => {
    const refuse = (field: string, message: string) => context.addIssue({ code: 'custom', path: [field], message });
    if ((start === undefined) === (schedule === undefined)) context.addIssue(WHEN);
    else if (timeZone !== undefined && schedule === undefined) refuse('timeZone', ZONE);
    for (const [field, millis] of Object.entries({ duration, lead }))
      if (millis > 366 * 86_400_000) refuse(field, 'must be at most 366d, such as 2h');
  })
  .meta(
    cel(
      { rule: 'has(self.start) != has(self.schedule)', message: WHEN },
      { rule: '!has(self.timeZone) || has(self.schedule)', message: ZONE },
    ),
  );
export type Peak = z.output<typeof peak>;

const threadRate = positiveRate.optional().describe('What one consumer thread can read. Default: learned.');
const podRate = positiveRate.optional().describe('What one pod can process. Default: learned.');
const utilization = z.int().min(10).max(100).describe('How busy threads and pods are planned to be.');
const maxLag = positiveDuration.describe('The greatest age wanted of the oldest unread record.');
const catchUpWithin = positiveDuration.describe('How soon a backlog should be gone.');

export const capacity = z.strictObject({
  threadRate,
  podRate,
  targetUtilizationPercent: utilization.default(90),
  maxLag: maxLag.prefault('5m'),
  catchUpWithin: catchUpWithin.prefault('30m'),
  maxPods: count(10_000).optional().describe('The most pods of all groups together.'),
  peaks: z.array(peak).max(64).superRefine(uniqueNames).optional().describe('Traffic that is known in advance.'),
});

export const groupCapacity = z.strictObject({
  threadRate,
  podRate,
  targetUtilizationPercent: utilization.optional(),
  maxLag: maxLag.optional(),
  catchUpWithin: catchUpWithin.optional(),
});
