import { expect } from 'chai';
import fc from 'fast-check';
import { parsePipeline } from '../../src/api/parse.js';
import { manifestWith, pipelineWith } from '../cli/helpers.js';

const complaints = (spec) =>
  parsePipeline(manifestWith(spec)).issues.map(({ field, message }) => `${field}: ${message}`);
const topic = (fields) => ({ topics: [{ name: 'a', ordering: 'None', ...fields }] });

describe('parsePipeline', () => {
  const cases = [
    [{ mod: 'Observe' }, 'spec.mod: is not a known field: did you mean mode?'],
    [{ MAX_MESSAGE_SIZE: '1Mi' }, 'spec.MAX_MESSAGE_SIZE: is not a known field: did you mean maxMessageSize?'],
    [{ threadRate: '1k/s' }, 'spec.threadRate: is not a known field: did you mean spec.capacity.threadRate or'],
    [topic({ partitions: { zzz: 1 } }), 'spec.topics[0].partitions.zzz: is not a known field: use min, max or'],
    [{ capacty: null }, 'spec.capacty: is not a known field: did you mean capacity?'],
    [{ mode: 'observe' }, 'spec.mode: must be Apply or Observe'],
    [topic({ ordering: undefined }), 'spec.topics[0].ordering: is missing, and must be None or Key'],
    [topic({ rate: '10k/sec' }), 'spec.topics[0].rate: must be a rate such as 500/s'],
    [topic({ partitions: 6 }), 'spec.topics[0].partitions: must be a map with min, max or'],
    [topic({ partitions: { min: 1.5 } }), 'spec.topics[0].partitions.min: must be a whole number from 1 to 10000'],
    [topic({ partitions: { min: 9, max: 3 } }), 'spec.topics[0].partitions.min: must not be above max'],
    [topic({ name: 2024 }), 'spec.topics[0].name: must be a topic name such as orders'],
    [{ kafka: null }, 'spec.kafka: is missing, and must be a map with bootstrapServers'],
    [
      { kafka: { bootstrapServers: 'k:1' } },
      'spec.kafka.bootstrapServers: must be a list, each entry one host and port',
    ],
    [{ suspend: 'true' }, 'spec.suspend: must be true or false'],
    [{ logstash: { groupId: 'g', settings: { a: [] } } }, 'spec.logstash.settings.a: must be a string, a number, true'],
  ];
  for (const [spec, start] of cases)
    it(`says ${start}`, () => expect(complaints(spec)[0].slice(0, start.length)).to.equal(start));

  it('takes a field with no value as absent, but leaves podTemplate as it is', () => {
    const podTemplate = { spec: { securityContext: null } };
    const { spec } = pipelineWith({
      mode: null,
      capacity: null,
      logstash: { groupId: 'g', filter: null, podTemplate },
    });
    expect(spec).to.deep.equal(pipelineWith({ logstash: { groupId: 'g', podTemplate } }).spec);
    expect(spec.logstash.podTemplate).to.deep.equal(podTemplate);
  });

  it('never repeats a value, which may be a password', () => {
    const said = complaints({
      mode: 'hunter2',
      elasticsearch: { hosts: ['http://u:hunter2@es'], password: 'hunter2' },
    });
    expect(said).to.have.length(3);
    expect(said.join()).to.not.include('hunter2');
  });

  it('gives a result for any value in any field of the spec', () => {
    const fields = fc.constantFrom(
      'kafka',
      'topics',
      'capacity',
      'logstash',
      'groups',
      'elasticsearch',
      'canal',
      'constructor',
    );
    const property = fc.property(fields, fc.jsonValue(), (field, value) => {
      const result = parsePipeline(manifestWith({ [field]: value }));
      expect(result.pipeline ?? result.issues[0].message).to.not.be.empty;
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
