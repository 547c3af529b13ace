import { expect } from 'chai';
import type { Fixture } from '../../cluster/fixture.js';
import { waitFor } from '../../cluster/wait.js';
import { flowing, type Scenario } from './moves.js';
import { eventOf, findingOf } from './witness.js';

/** Something that keeps a move from ending. `place` returns its cure. */
export interface Obstacle {
  /** The operator's waits are part of what is measured. */
  realClock?: boolean;
  place(t: Fixture, move: Scenario): Promise<() => Promise<unknown>>;
}

const waitsFor = (t: Fixture, text: string) =>
  waitFor(
    `status to wait for "${text}"`,
    async () => expect(JSON.stringify((await t.status()).pending)).to.include(text),
    180_000,
  );

/** The reader of `hot`, whose node then says nothing more. */
async function loseReader(t: Fixture): Promise<string> {
  const reads = ({ metadata }) => metadata.annotations['syncpipeline.dev/topics'].includes('hot');
  const { name } = (await t.list('Pod')).find(reads).metadata;
  await t.runner.loseNode(t.namespace, name);
  return name;
}

const forceDelete = (t: Fixture, pod: string) => () => t.delete('Pod', pod, { gracePeriodSeconds: 0 });

export const OBSTACLES: Record<string, Obstacle> = {
  'a pod stuck in Terminating': {
    async place(t, move) {
      const pod = await loseReader(t);
      await t.delete('Pod', pod, { gracePeriodSeconds: 1 });
      await flowing(t, 600);
      await move.trigger(t);
      await waitsFor(t, `delete pod ${pod} --force`);
      return forceDelete(t, pod);
    },
  },
  'a node that dies as the move starts': {
    realClock: true,
    async place(t, move) {
      const pod = await loseReader(t);
      await move.trigger(t);
      await eventOf(t, 'MoveUndone', '', 240_000);
      return forceDelete(t, pod);
    },
  },
  'an image that cannot be pulled': {
    async place(t, move) {
      await t.editPipeline({ logstash: { image: 'typo:1' } });
      await move.trigger(t);
      await waitsFor(t, 'ErrImagePull');
      return () => t.editPipeline({ logstash: { image: null } });
    },
  },
  'a paused rollout': {
    async place(t, move) {
      await t.kubectl('rollout', 'pause', 'deployment');
      await move.trigger(t);
      await waitsFor(t, 'rollout resume');
      return () => t.kubectl('rollout', 'resume', 'deployment');
    },
  },
  'a topic setting that Kafka refuses': {
    async place(t, move) {
      await move.trigger(t);
      const { topics } = (await t.get('SyncPipeline', 'logs')).spec;
      const typo = { name: `${t.prefix}cold`, ordering: 'None', config: { 'retenton.ms': '-1' } };
      await t.editPipeline({ topics: [typo, ...topics] });
      await findingOf(t, 'KafkaRefused');
      await eventOf(t, 'OffsetsCopied');
      return () => t.editPipeline({ topics });
    },
  },
};
