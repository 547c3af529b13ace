import { z } from 'zod';
import { count } from './fields.js';
import { uniqueNames } from './topics.js';
import { positiveDuration, positiveRate } from './units.js';

const peak = z.strictObject({
  name: z.string().min(1).max(63).describe('Shown in Events and status.'),
  start: z.string().max(40).optional().describe('A one-off start, with its offset: 2027-01-02T00:00:00+08:00.'),
  schedule: z.string().max(128).optional().describe('A recurring start, as five cron fields.'),
  timeZone: z.string().max(64).optional().describe('The IANA time zone of schedule. Default: UTC.'),
  duration: positiveDuration.describe('How long it lasts.'),
  percent: z.int().min(101).max(10_000).describe('Traffic as a percentage of the rate before it; 200 is double.'),
  lead: positiveDuration.prefault('15m').describe('How long before the start the pods are added.'),
});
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
