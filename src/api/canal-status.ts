import { z } from 'zod';

const figure = (description: string) => z.number().optional().describe(description);

export const canalStatus = z.object({
  delaySeconds: figure('How far Canal is behind MySQL.'),
  transactionsPerSecond: figure('Transactions read from the binlog.'),
  putRowsPerSecond: figure('Rows parsed into its buffer.'),
  getRowsPerSecond: figure('Rows taken to be sent, retries included.'),
  ackRowsPerSecond: figure('Rows that Kafka acknowledged.'),
  dumpBlockingPercent: figure('Time that reading the binlog waited for the parser.'),
  sinkBlockingPercent: figure('Time that the parser waited for room in the buffer, and so for Kafka.'),
  position: z.string().optional().describe('The last binlog position known to have reached Kafka, as file:offset.'),
  maxMessageSize: z.int().optional().describe('The largest record that the running Canal sends, in bytes.'),
});
export type CanalStatus = z.output<typeof canalStatus>;
