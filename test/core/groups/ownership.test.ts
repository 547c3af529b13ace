import { expect } from 'chai';
import { groupIdTaken, ownerNote, parseOwner } from '../../../src/core/groups/ownership.js';
import { pipelineOf, World } from './world.js';

const [US, THEM] = ['shop/logs', 'shop/other'];

/** The message of the stall, if any. `rival` is the age of another pipeline with our group id. */
function stallWith({ owners = [], rival, commits = owners.length > 0, running = false, allowed }) {
  const annotations = allowed && { 'syncpipeline.dev/take-group-from': allowed };
  const world = new World(pipelineOf({}, { annotations })).addTopic('a');
  if (running) world.settle();
  if (commits) world.commit('main', 'a', [0n, 0n]);
  const neighbours = rival ? [{ key: THEM, sameGroupId: rival, keyOrdered: [], config: new Map() }] : [];
  return groupIdTaken(world.pipeline, { ...world.observe(), neighbours, groupOwners: owners })?.message;
}

describe('the owner of a group id', () => {
  it('is the older pipeline while there are no commits', () => {
    expect(stallWith({ rival: 'Older' })).to.include(`${THEM} uses group ls`);
    expect(stallWith({ rival: 'Newer' })).to.equal(undefined);
  });

  it('is the one that the commits name, whatever its age', () => {
    expect(stallWith({ owners: [US], rival: 'Older' })).to.equal(undefined);
    expect(stallWith({ owners: [THEM], rival: 'Newer' })).to.include(`${THEM} uses group ls`);
  });

  it('is neither of two where the commits name nobody, unless one runs', () => {
    for (const rival of ['Older', 'Newer']) expect(stallWith({ rival, commits: true })).to.include('do not say whose');
    expect(stallWith({ rival: 'Older', running: true })).to.equal(undefined);
    expect(stallWith({ commits: true })).to.equal(undefined);
  });

  it('changes only on request, and never while the owner exists', () => {
    expect(stallWith({ owners: [THEM] })).to.include(`take-group-from=${THEM}`);
    expect(stallWith({ owners: [THEM], allowed: 'shop/third' })).to.include(THEM);
    expect(stallWith({ owners: [THEM], allowed: THEM })).to.equal(undefined);
    expect(stallWith({ owners: [THEM], allowed: THEM, rival: 'Newer' })).to.include(`${THEM} uses group ls`);
  });

  it('is read from a note with or without entries', () => {
    const notes = [ownerNote(pipelineOf()), `sp1 owner=${US} erased,1,2,2,3`, 'sp1 erased,1,2,2,3', 'owner=a/b'];
    expect(notes.map(parseOwner)).to.deep.equal([US, US, undefined, undefined]);
  });
});
