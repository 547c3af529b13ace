import { expect } from 'chai';
import fc from 'fast-check';
import { preview } from '../../../src/core/preview.js';
import { pipelineOf, World } from './world.js';

const TOPICS = ['a', 'b', 'c'];
const layout = fc.tuple(...TOPICS.map(() => fc.constantFrom('main', 'x', 'y')));
const specOf = (groups, min = 2) =>
  pipelineOf({
    topics: TOPICS.map((name, i) => ({ name, ordering: 'None', group: groups[i], partitions: { min } })),
  });

const event = fc.oneof(
  { weight: 6, arbitrary: fc.record({ pass: fc.constantFrom(1, 2, 3, Infinity, Infinity) }) },
  { weight: 8, arbitrary: fc.record({ call: fc.constantFrom('control', 'produce', 'reap') }) },
  { weight: 3, arbitrary: fc.record({ consume: fc.nat(5) }) },
  { weight: 2, arbitrary: fc.record({ edit: layout, min: fc.integer({ min: 2, max: 4 }) }) },
  { weight: 1, arbitrary: fc.record({ lose: fc.nat(9) }) },
);

function happen(world, happening) {
  if (happening.pass) world.pass(happening.pass);
  else if (happening.recreate) world.recreate(happening.recreate);
  else if (happening.call) world[happening.call](1);
  else if (happening.edit) world.pipeline = specOf(happening.edit, happening.min);
  else if ('lose' in happening) world.objects.delete([...world.objects.keys()][happening.lose]);
  else if (world.pods[happening.consume]) world.consume(world.pods[happening.consume]);
}

function run(first, events, Model = World) {
  const world = new Model(specOf(first));
  world.settle();
  for (const happening of events) happen(world, happening);
  const { pending } = world.settle();
  return { world, pending };
}

function expectDelivered(world) {
  for (const { name, group } of world.pipeline.spec.topics) {
    expect(world.layout()[group]).to.include(name);
    expect(world.delivered.get(name)).to.deep.equal(world.topics.get(name).end);
  }
}

describe('moves, in a model of Kafka and Kubernetes', () => {
  const story = [layout, fc.array(event, { minLength: 25, maxLength: 50 })] as const;
  const options = { seed: 6, numRuns: Number(process.env.RUNS ?? 25) };

  it('skips nothing, replays nothing and converges, through crashes, edits and lost children', () => {
    const property = fc.property(...story, (first, events) => {
      const { world, pending } = run(first, events);
      expect(pending).to.deep.equal([]);
      expect(world.replays).to.equal(0);
      expectDelivered(world);
    });
    fc.assert(property, options);
  });

  it('delivers all of a topic that someone re-creates at any stage', () => {
    const recreation = fc.record({ recreate: fc.constantFrom(...TOPICS) });
    const others = event.filter((happening) => !('lose' in happening));
    const events = fc.array(fc.oneof({ weight: 8, arbitrary: others }, recreation), { minLength: 25, maxLength: 50 });
    const property = fc.property(layout, events, (first, happenings) => {
      const { world, pending } = run(first, [{ call: 'produce' }, { consume: 0 }, ...happenings]);
      expect(pending).to.deep.equal([]);
      expectDelivered(world);
    });
    fc.assert(property, options);
  });

  it('makes the changes to topics and groups that plan shows in advance', () => {
    const compared = /^(TopicCreated|PartitionsAdded|MoveStarted|GroupStarted|GroupRemoved)$/;
    const subjects = (changes) =>
      changes
        .filter(({ reason }) => compared.test(reason))
        .flatMap(({ reason, message, about }) =>
          (about?.topics ?? [message.split(':')[0]]).map((name) => `${reason} ${name}`),
        );
    const property = fc.property(
      layout,
      layout,
      fc.integer({ min: 2, max: 4 }),
      fc.boolean(),
      (first, next, min, isNew) => {
        const made = [];
        class Recording extends World {
          write(step) {
            made.push(...step.changes);
            super.write(step);
          }
        }
        const world = new Recording(specOf(first));
        if (!isNew) world.settle();
        made.length = 0;
        world.pipeline = specOf(next, min);
        const shown = preview(world.pipeline, world.decide(world.observe(), world.history).plan, world.observe());
        world.settle();
        expect(subjects(shown)).to.have.members(subjects(made));
      },
    );
    fc.assert(property, options);
  });

  it('finds two readers when terminating pods are overlooked', () => {
    class Hasty extends World {
      observe() {
        const all = this.pods;
        this.pods = all.filter(({ metadata }) => !metadata.deletionTimestamp);
        const observation = super.observe();
        this.pods = all;
        return observation;
      }
    }
    const pass = { pass: Infinity };
    const events = [{ edit: ['x', 'main', 'main'] }, pass, { call: 'control' }, pass, { call: 'control' }];
    expect(() => run(['main', 'main', 'main'], events, Hasty)).to.throw('a has two readers');
  });
});
