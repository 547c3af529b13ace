import { z } from 'zod';
import { INPUT_PLUGIN } from '../../core/logstash/plugins.js';
import type { Stats } from '../../core/model/logstash-stats.js';

const amount = z.number().nonnegative();
/** Logstash leaves a counter out until it first counts. */
const counter = amount.default(0);
const flow = z.object({ current: amount });

const node = z.object({
  ephemeral_id: z.string().max(64),
  pipeline: z.object({ workers: z.int().positive() }),
  process: z.object({ cpu: z.object({ total_in_millis: amount, percent: z.number() }) }),
  pipelines: z.record(z.string(), z.unknown()),
});

const readsKafka = z.object({
  plugins: z.object({
    inputs: z
      .array(z.object({ name: z.string() }))
      .refine((inputs) => inputs.some(({ name }) => name === 'kafka' || name === INPUT_PLUGIN)),
  }),
});

const pipeline = z.object({
  ephemeral_id: z.string().max(64).default(''),
  pipeline: z.object({ workers: z.int().positive() }).optional(),
  events: z.object({ in: counter, filtered: counter }),
  flow: z.object({ input_throughput: flow, worker_utilization: flow, queue_backpressure: flow }),
  plugins: z.object({
    inputs: z.array(z.object({ name: z.string(), dropped: counter, blocked_threads: counter })),
    outputs: z.array(
      z.object({
        indexed: amount.optional(),
        rejected: counter,
        // It reaches status, so nothing but a word is taken.
        fault: z
          .string()
          .regex(/^(rejected:)?[a-z0-9_]{1,64}$/)
          .optional()
          .catch(undefined),
        events: z.object({ in: counter, out: counter }),
        flow: z.object({ worker_utilization: flow }),
        bulk_requests: z.object({ failures: counter }).prefault({}),
        // A 400 or 404 counts as dlq_routed even with no such queue.
        documents: z.object({ retryable_failures: counter, dlq_routed: counter }).prefault({}),
      }),
    ),
  }),
});

/** The figures of the pipeline that reads Kafka; undefined while it starts, before 8.13, or for any other text. */
export function parseStats(body: unknown, at: number): Stats | undefined {
  const { data } = node.safeParse(body);
  const reader = [data?.pipelines.main, ...Object.values(data?.pipelines ?? {})].find(
    (candidate) => readsKafka.safeParse(candidate).success,
  );
  const { data: read } = pipeline.safeParse(reader);
  if (!data || !read) return undefined;
  const { inputs, outputs } = read.plugins;
  const ours = inputs.find(({ name }) => name === INPUT_PLUGIN);
  const total = (of: (output: (typeof outputs)[number]) => number) => outputs.reduce((sum, o) => sum + of(o), 0);
  return {
    at,
    run: `${data.ephemeral_id}/${read.ephemeral_id}`,
    throughput: read.flow.input_throughput.current,
    workers: (read.pipeline ?? data.pipeline).workers,
    workerUtilization: Math.min(read.flow.worker_utilization.current / 100, 1),
    outputUtilization: Math.min(total((output) => output.flow.worker_utilization.current) / 100, 1),
    // Our input waits for room before it pushes, which Logstash does not see.
    blockedThreads: ours?.blocked_threads ?? read.flow.queue_backpressure.current,
    taken: read.events.in,
    inMemory: Math.max(read.events.in - read.events.filtered, 0),
    cpuMillis: data.process.cpu.total_in_millis,
    cpuShare: data.process.cpu.percent / 100,
    offered: total(({ events }) => events.in),
    sent: total(({ events }) => events.out),
    retried: total((output) => output.bulk_requests.failures + output.documents.retryable_failures),
    dropped: total(({ documents }) => documents.dlq_routed),
    outcomes: ours && {
      indexed: outputs.some(({ indexed }) => indexed !== undefined) ? total(({ indexed = 0 }) => indexed) : undefined,
      rejected: total(({ rejected }) => rejected),
      dropped: ours.dropped,
    },
    outputFault: outputs.find(({ fault }) => fault)?.fault,
  };
}
