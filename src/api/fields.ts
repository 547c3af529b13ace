import { z } from 'zod';

/** Stated limits; input past them is refused. */
export const LIMITS = { topicRules: 10_000, topics: 10_000, groups: 100, rawText: 1280 * 1024 };

export const cel = (...rules: { rule: string; message: string }[]) => ({ 'x-kubernetes-validations': rules });

/** Text that we write between double quotes in a Logstash configuration, where nothing can be escaped. */
export const plainText = (max: number) =>
  z
    .string()
    .min(1)
    .max(max)
    .refine(
      (text) => !/["\p{Cc}]|\$\{|\\$/u.test(text),
      'cannot hold a double quote, a control character, "${" or a final backslash, which Logstash would read as syntax',
    );

export const objectName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'must be a Kubernetes name such as kafka-user');

export const secretKey = z
  .string()
  .max(253)
  .regex(/^[-._a-zA-Z0-9]+$/, 'must be a Secret key such as password');

export const secretRef = (usualKey: string) =>
  z.strictObject({
    name: objectName.describe("A Secret in the pipeline's namespace."),
    key: secretKey.default(usualKey).describe('The key in that Secret.'),
  });
export type SecretRef = z.output<ReturnType<typeof secretRef>>;

const kafkaName = (what: string) =>
  z
    .string()
    .max(249)
    .regex(/^[a-zA-Z0-9._-]+$/, `must be ${what}: letters, digits, ".", "_" and "-"`);

export const topicName = kafkaName('a topic name such as orders').refine(
  (name) => name !== '.' && name !== '..',
  'must be a topic name such as orders',
);
export const groupName = kafkaName('a group name such as orders');

export const hostAndPort = z
  .string()
  .max(260)
  .regex(/^([a-zA-Z0-9._-]+|\[[0-9a-fA-F:.]+\]):[0-9]{1,5}$/, 'must be one host and port, such as kafka:9092')
  .refine((text) => !(Number(text.split(':').at(-1)) > 65_535), 'must have a port up to 65535, such as kafka:9092');

export const count = (max: number) => z.int().min(1).max(max);

export const orderedBounds = {
  check: ({ min, max }: { min?: number; max?: number }) => min === undefined || max === undefined || min <= max,
  issue: { path: ['min'], message: 'must not be above max: lower min or raise max' },
  cel: cel({
    rule: '!has(self.min) || !has(self.max) || self.min <= self.max',
    message: 'min must not be above max: lower min or raise max',
  }),
};

export const podTemplate = z
  .record(z.string(), z.unknown())
  .describe('A Pod template, merged over ours: maps by key; containers, env and volumes by name; mounts by path.');

export const settingValue = z.union([z.string(), z.number(), z.boolean()]);
