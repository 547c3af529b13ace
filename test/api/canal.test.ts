import { expect } from 'chai';
import { CANAL, canalPipeline, MI } from '../core/canal/helpers.js';

const table = (fields) => ({ canal: { tables: [{ ...CANAL.tables[0], ...fields }] } });
const settings = (values) => ({ canal: { settings: values } });

describe('spec.canal', () => {
  it('brings a maxMessageSize of 10Mi, and takes what users write', () => {
    expect(canalPipeline().spec.maxMessageSize).to.equal(10 * MI);
    expect(canalPipeline({ maxMessageSize: '64Mi' }).spec.maxMessageSize).to.equal(64 * MI);
    for (const match of ['shop\\..*', '店\\.订单', 'shop_\\d+\\.(a|b)', 'shop\\.[a|b]{2}'])
      expect(canalPipeline(table({ match })).spec.canal.tables[0].match).to.equal(match);
  });

  const refused = [
    [table({ match: 'shop.orders' }), /tables\[0\].match.*between database and table/],
    [table({ match: 'shop\\\\.orders' }), /doubled backslash/],
    [table({ match: 'shop\\.o_\\d{1,3}' }), /at which Canal splits/],
    [table({ match: 'shop\\.a|shop\\.b' }), /in brackets/],
    [table({ match: 'shop\\.(a' }), /must be a regular expression/],
    [table({ match: 'shop\\.#{1}' }), /Canal would expand/],
    [table({ topic: 'shop.orders' }), /topic.*Canal would rewrite/],
    [table({ match: 'shop\\..*', excludeColumns: ['photo'] }), /excludeColumns.*exactly one table/],
    [table({ excludeColumns: ['a/b'] }), /at which Canal splits/],
    [{ canal: { mysql: { ...CANAL.mysql, username: '${HOME}' } } }, /username.*Canal would expand/],
    [{ canal: { startFrom: 'Earliest' } }, /startFrom.*mysql-bin.000042:4/],
    [{ canal: { external: { metricsUrl: 'http://canal', destination: 'd' } } }, /or external alone/],
    [settings({ 'kafka.acks': 0 }), /rows could be lost/],
    [settings({ 'kafka.max.request.size': 9 }), /set maxMessageSize instead/],
    [settings({ 'canal.auto.reset.latest.pos.mode': true }), /rows would be skipped/],
    [settings({ 'linger.ms': 5 }), /as kafka.linger.ms/],
    [settings({ 'kafka.linger.ms': '${X}' }), /whole number/],
    [settings({ 'kafka.buffer.memory': MI }), /at least maxMessageSize/],
    [{ maxMessageSize: '90Mi' }, /maxMessageSize.*raise canal.heap/],
    [{ topics: [{ name: 'orders', ordering: 'None' }] }, /must be Key/],
    [{ topics: [{ name: 'orders', ordering: 'Key', config: { 'cleanup.policy': 'compact' } }] }, /no key to compact/],
    [{ logstash: { codec: 'line' } }, /codec.*json or plain/],
  ];
  for (const [spec, message] of refused)
    it(`refuses ${JSON.stringify(spec).slice(0, 100)}`, () => expect(() => canalPipeline(spec)).to.throw(message));
});
