import { batchedByBroker, getOrAdd } from './batch.js';
import type { Brokers } from './brokers.js';
import { CODE, failure, onTopic } from './errors.js';
import { ListOffsets } from './messages.js';
import type { TopicLayout } from './metadata.js';

/** In place of a time. */
export const END = -1;
export const START = -2;

interface Question {
  time: number;
  topic: string;
  partition: number;
}
type Answer = { error: number; offset: bigint };
/** By time, topic and partition. A partition that is asked for has a key, and later a value. */
type Answers = Map<number, Map<string, Map<number, Answer | undefined>>>;

/** Reads log offsets, with one request to each leader for all concurrent callers. */
export class OffsetReader {
  private readonly ask = batchedByBroker((address, lists: Question[][]) => this.request(address, lists.flat()));

  constructor(private readonly brokers: Brokers) {}

  /** For each topic, by partition. */
  async at(topics: TopicLayout[], time: number): Promise<bigint[][]> {
    const byLeader = new Map<string, Question[]>();
    for (const { name, leaders } of topics)
      leaders.forEach((leader, partition) =>
        getOrAdd(byLeader, leader, () => []).push({ time, topic: name, partition }),
      );
    const replies = [...byLeader].map(
      async ([leader, asked]) => [leader, (await this.ask(leader, asked)).get(time)] as const,
    );
    const answers = new Map(await Promise.all(replies));
    return topics.map(({ name, leaders }) =>
      leaders.map((leader, partition) => {
        const answer = answers.get(leader)?.get(name)?.get(partition);
        if (answer?.error === 0 && (time >= 0 || answer.offset >= 0n)) return answer.offset;
        throw failure(answer?.error || CODE.unanswered, onTopic('read the offsets of', name));
      }),
    );
  }

  /**
   * The first offset with a timestamp from `time` on. Where there is none, it is the end as read before the search:
   * one read afterwards would skip what arrived in between.
   */
  async search(topics: TopicLayout[], time: number, ends: bigint[][]): Promise<bigint[][]> {
    const found = await this.at(topics, Math.max(0, Math.floor(time)));
    return ends.map((partitions, topic) =>
      partitions.map((end, partition) => {
        const offset = found[topic]?.[partition] ?? -1n;
        return offset < 0n || offset > end ? end : offset;
      }),
    );
  }

  private async request(address: string, questions: Question[]): Promise<Answers> {
    const answers: Answers = new Map();
    for (const { time, topic, partition } of questions)
      getOrAdd(
        getOrAdd(answers, time, () => new Map()),
        topic,
        () => new Map(),
      ).set(partition, undefined);

    // A request may name a partition only once, so a topic's second time goes into a second request.
    const rounds: Map<string, { time: number; partitions: Map<number, Answer | undefined> }>[] = [];
    for (const [time, topics] of answers)
      for (const [name, partitions] of topics) {
        const free = rounds.find((round) => !round.has(name));
        if (free) free.set(name, { time, partitions });
        else rounds.push(new Map([[name, { time, partitions }]]));
      }

    const replies = rounds.map(async (round) => {
      const topics = [...round].map(([name, { time, partitions }]) => ({
        name,
        partitions: [...partitions.keys()].map((index) => ({ index, time: BigInt(time) })),
      }));
      // Uncommitted: an open transaction would hold the end back, behind the commits of a stock input.
      const response = await this.brokers.send(address, ListOffsets, { replica: -1, readCommitted: false, topics });
      for (const { name, partitions } of response.topics)
        for (const answer of partitions) round.get(name)?.partitions.set(answer.index, answer);
    });
    await Promise.all(replies);
    return answers;
  }
}
