import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from 'chai';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { batched } from '../../../src/io/kafka/batch.js';
import { Cache } from '../../../src/io/kafka/cache.js';
import { encode } from '../../../src/io/kafka/codec.js';
import { Link } from '../../../src/io/kafka/link.js';
import { classicMembership } from '../../../src/io/kafka/members.js';
import { Assignment } from '../../../src/io/kafka/messages.js';
import { literalPrefix, TopicNames } from '../../../src/io/kafka/topic-names.js';

describe('batching Kafka requests', () => {
  it('never answers from a run that began before the call, and outlives a failed one', async () => {
    let late;
    const ask = batched(async (items: string[]) => {
      if (!items.includes('a')) return items;
      late = Promise.all([ask('c'), ask('d')]);
      throw new Error(items.join());
    });
    const early = await Promise.all([ask('a').catch(String), ask('b').catch(String)]);
    expect(early).to.eql(['Error: a,b', 'Error: a,b']);
    expect(await late).to.eql([
      ['c', 'd'],
      ['c', 'd'],
    ]);
  });

  it('caches no failure, and no reading that a write has overtaken', async () => {
    const cache = new Cache<string>(60_000);
    await cache.get('k', false, () => Promise.reject(new Error())).catch(() => {});
    const overtaken = cache.get('k', false, async () => 'old');
    cache.forget('k');
    expect(await overtaken).to.equal('old');
    expect(await cache.get('k', false, async () => 'new')).to.equal('new');
    expect(await cache.get('k', false, async () => 'newer')).to.equal('new');
  });
});

describe('matching topic names', () => {
  it('follows topics as they come and go', () => {
    const spec = { topics: [{ pattern: 'a-.*' }] };
    const names = new TopicNames();
    const listings = [['a-1', 'b', 'c', 'd'], ['a-2', 'b', 'c', 'd'], ['a-1'], ['a-1', 'a-3']];
    expect(listings.map((listing) => names.matching(spec, listing))).to.eql([
      ['a-1'],
      ['a-2'],
      ['a-1'],
      ['a-1', 'a-3'],
    ]);
  });

  it('passes over no name that a pattern matches', () => {
    expect(literalPrefix('xx-.*')).to.equal('xx-');
    const atom = fc.constantFrom('a', 'b', '-', '.', 'a*', 'b?', 'a{0}', '|', '(a)', '[ab]', '(?i)A', 'b\\Q\\E*');
    const pattern = fc.array(atom, { minLength: 1, maxLength: 4 }).map((atoms) => atoms.join(''));
    const names = ['', 'a', 'b', '-'].flatMap((x, _, all) => all.flatMap((y) => all.map((z) => x + y + z)));
    const holds = (text) => {
      const compiled = RE2JS.compile(text);
      return names.every((name) => !compiled.matches(name) || name.startsWith(literalPrefix(text)));
    };
    fc.assert(fc.property(pattern, holds), { seed: 1, numRuns: 150 });
  });
});

describe("a group's members", () => {
  const assignment = encode(Assignment, { version: 0, topics: [{ name: 'a', partitions: [0] }] }).buffer;
  const members = [{ memberId: 'm', clientId: 'c', host: '/10.0.0.1', subscription: Buffer.alloc(0), assignment }];
  const unread = [{ memberId: 'm', clientId: 'c', host: '10.0.0.1', subscription: [], assignment: new Map() }];

  it('show no stale assignment during a rebalance', () => {
    expect(classicMembership({ state: 'PreparingRebalance', protocolType: 'consumer', members })).to.eql({
      state: 'Rebalancing',
      members: unread,
    });
  });

  it('are opaque, not idle, when their bytes make no sense', () => {
    expect(classicMembership({ state: 'Stable', protocolType: 'consumer', members })).to.eql({
      state: 'Opaque',
      members: unread,
    });
  });
});

describe('a server that is not Kafka', () => {
  const answers = {
    HTTP: Buffer.from('HTTP/1.1 400 Bad Request\r\n\r\nits own words'),
    'a negative size': Buffer.from('ffffffff00', 'hex'),
    'a list longer than its message': Buffer.from('0000000a0000000000007fffffff', 'hex'),
  };
  for (const [name, answer] of Object.entries(answers))
    it(`is given up at once when it answers with ${name}`, async () => {
      const server = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.write(answer)));
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const error = await new Link(`127.0.0.1:${server.address().port}`, {}, 60_000).ready.catch((fault) => fault);
      server.close();
      expect(error.reason).to.equal('Unreachable');
      expect(error.message).to.include("does not answer in Kafka's protocol").and.not.include('its own words');
    });
});
