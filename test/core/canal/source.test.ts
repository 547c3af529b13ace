import { expect } from 'chai';
import { parseLog, START_LINE } from '../../../src/core/canal/log.js';
import { figuresOf, parseMetrics, withSample } from '../../../src/core/canal/metrics.js';
import { diagnoseSource, distrustedTopics } from '../../../src/core/canal/source.js';
import { at, canalPipeline } from './helpers.js';

const line = (level, logger, text) =>
  `2027-01-01 00:00:00,123 [destination = d , EventParser] ${level} c.a.o.${logger} - ${text}\n`;
const found = (offset) =>
  line(
    'WARN ',
    'MysqlEventParser',
    `---> find start position successfully, EntryPosition[included=false,journalName=bin.000001,position=${offset},serverId=<null>,gtid=<null>,timestamp=<null>] cost : 2ms`,
  );
const cursor = (offset) =>
  line('INFO ', 'FileMixedMetaManager', `clientId:1001 cursor:[bin.000001,${offset},1000,1,] address[/10.0.0.1:3306]`);
const unsent = (text) => line('ERROR', 'CanalKafkaProducer', text);
const unread = (text) => line('ERROR', 'MysqlEventParser', `dump address has an error, retrying. caused by\n${text}`);
const TOO_LARGE = unsent('The message is 1350613 bytes when serialized which is larger than the maximum request size');

describe("Canal's log", () => {
  it('proves a position by a cursor or a first start, never by a reconnect', () => {
    expect(parseLog(`${START_LINE}\n${found(4)}${found(900)}`).position).to.deep.equal(at(4));
    expect(parseLog(found(900)).position).to.equal(undefined);
    expect(parseLog(cursor(50) + found(900)).position).to.deep.equal({ ...at(50), time: 1000 });
  });

  it('forgets a failure that a success has followed, with either line ending', () => {
    for (const ending of ['\n', '\r\n']) {
      const read = (text) => parseLog(text.replaceAll('\n', ending));
      expect(read(cursor(4) + TOO_LARGE).send).to.include({ bytes: 1_350_613 });
      expect(read(TOO_LARGE + cursor(4)).send).to.equal(undefined);
      expect(read(found(4) + unread('errno = 1236')).read).to.equal('BinlogPurged');
      expect(read(unread('Access denied') + found(4)).read).to.equal(undefined);
    }
  });
});

const IDLE = {
  produced: 9,
  consumed: 9,
  transactions: 3,
  putRows: 3,
  getRows: 3,
  ackRows: 3,
  trafficDelay: 9000,
  getDelay: 500_000,
  sinkBlocked: 0,
  dumpBlocked: 0,
};
const FLOWING = {
  produced: 9000,
  consumed: 8990,
  transactions: 403,
  putRows: 2003,
  getRows: 2003,
  ackRows: 2003,
  trafficDelay: 900,
};
const series = (before, after) => [
  { ...IDLE, ...before, at: 0 },
  { ...IDLE, ...after, at: 20_000 },
];

describe("Canal's metrics", () => {
  const names =
    'store_produce_seq store_consume_seq transactions put_rows get_rows ack_rows traffic_delay get_delay sink_blocking_time';
  const text = (destination, value) =>
    names
      .split(' ')
      .map((name) => `canal_instance_${name}{destination="${destination}",} ${value}\n`)
      .join('');

  it('are those of one destination, or unknown', () => {
    expect(parseMetrics(text('shop', '1.2E7') + text('shop2', '5.0'), 'shop', 1)).to.include({ ackRows: 12e6 });
    for (const other of [text('shop2', '5.0'), text('shop', 'NaN'), '<html>'])
      expect(parseMetrics(other, 'shop', 1)).to.equal(undefined);
  });

  it('give rates and both ratios, and none across a restart', () => {
    const samples = series({}, { ...FLOWING, sinkBlocked: 2000, dumpBlocked: 5000 });
    expect(figuresOf(samples)).to.deep.equal({
      ...{
        delaySeconds: 1,
        transactionsPerSecond: 20,
        putRowsPerSecond: 100,
        getRowsPerSecond: 100,
        ackRowsPerSecond: 100,
      },
      ...{ dumpBlockingPercent: 25, sinkBlockingPercent: 10 },
    });
    expect(figuresOf(withSample(samples, { ...IDLE, at: 30_000 }))).to.deep.equal({ delaySeconds: 9 });
  });
});

describe('the Source stage', () => {
  const { spec } = canalPipeline({ maxMessageSize: '1Mi' });
  const observed = (samples, log = '', more = {}) => ({
    topics: new Map(),
    canal: { samples, log: parseLog(log), ...more },
  });
  const STUCK = series({ produced: 50 }, { produced: 90, getRows: 900 });
  const BEHIND = { ...FLOWING, trafficDelay: 60_000 };
  const cases = [
    [undefined, series({}, {})],
    [undefined, series({}, FLOWING), TOO_LARGE + unread('errno = 1236')],
    [undefined, series({}, { ...FLOWING, sinkBlocked: 19_000 })],
    [undefined, [], '', { misses: 2, pod: { ready: true } }],
    [undefined, STUCK, '', { pod: { terminating: true } }],
    ['RecordTooLarge', STUCK, TOO_LARGE],
    ['RecordTooLargeForBroker', STUCK, unsent('larger than the max message size the server will accept')],
    ['CanalRefusedByKafka', STUCK, unsent('TopicAuthorizationException')],
    ['CanalCannotReachKafka', STUCK, unsent('TimeoutException: Topic t not present in metadata')],
    ['CanalStuck', STUCK],
    ['CanalSendingSlow', series({}, { ...BEHIND, sinkBlocked: 18_000, dumpBlocked: 18_000 })],
    ['CanalParserSlow', series({}, { ...BEHIND, dumpBlocked: 18_000 })],
    ['CanalBehind', series({}, { ...FLOWING, trafficDelay: 600_000 })],
    ['MysqlUnreachable', series({}, {}), unread('Caused by: java.net.ConnectException: Connection refused')],
    ['MysqlLoginRefused', series({}, {}), unread('connect /10.0.0.1:3306 failure\nCaused by: Access denied for user')],
    ['BinlogPurged', series({}, {}), unread('errno = 1236')],
    ['BinlogStartNotFound', series({}, {}), unread("can't find start position for d")],
    ['BinlogSettings', series({}, {}), unread('Unsupported BinlogFormat MIXED')],
    ['SchemaMismatch', series({}, {}), unread('column size is not match for table')],
    ['CanalNotReading', series({ trafficDelay: 30_000 }, { trafficDelay: 50_000 })],
    ['CanalDown', [], '', { set: { replicas: 1 }, pod: { failure: 'ImagePullBackOff' } }],
    ['CanalMetricsMissing', [], '', { misses: 3, pod: { ready: true } }],
  ];
  cases.forEach(([code, ...state], index) =>
    it(`is ${code ?? `healthy (${index + 1})`}`, () =>
      expect(diagnoseSource(spec, observed(...state))?.code).to.equal(code)),
  );

  it('gives the size and the value to set, and nothing else of the log', () => {
    const messageFor = (log) => diagnoseSource(spec, observed(STUCK, log)).message;
    expect(messageFor(`${TOO_LARGE}card=4111`)).to.match(/1350613 bytes.*set maxMessageSize: 10Mi$/);
    expect(messageFor(TOO_LARGE.replace('1350613', '40000000'))).to.match(
      /maxMessageSize: 128Mi and canal.heap: \d+Mi$/,
    );
  });

  it('counts neither retries, a catch-up nor unknown traffic as demand', () => {
    expect(distrustedTopics(spec, observed(series({}, FLOWING)))).to.deep.equal([]);
    for (const samples of [STUCK, series({}, BEHIND), []])
      expect(distrustedTopics(spec, observed(samples))).to.deep.equal(['orders']);
  });
});
