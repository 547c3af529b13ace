import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect } from 'chai';
import { standinCommand } from '../cluster/logstash/image.js';
import { freePort, startProcess, tempFolder } from '../cluster/process.js';
import { sharedKafka } from '../cluster/shared.js';
import { waitFor } from '../cluster/wait.js';

describe('the Logstash stand-in', function () {
  this.timeout(600_000);
  let kafka, admin, producer;
  const cleanups = [];

  before(async () => {
    kafka = await sharedKafka();
    [admin, producer] = [kafka.client().admin(), kafka.client().producer()];
    await Promise.all([admin.connect(), producer.connect(), standinCommand()]);
  });
  afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));
  after(() => Promise.all([admin.disconnect(), producer.disconnect()]));

  async function logstash(pipeline, { env = {}, settings = '', args = [], version = '8.19.20' } = {}) {
    const [home, port] = [tempFolder('logstash'), await freePort()];
    for (const folder of ['config', 'pipeline']) mkdirSync(join(home, folder));
    const yml = `api.http: {host: 0.0.0.0, port: ${port}}\npipeline.workers: 2\n${settings}`;
    writeFileSync(join(home, 'config/logstash.yml'), yml);
    writeFileSync(join(home, 'pipeline/main.conf'), pipeline);
    const [java, ...flags] = await standinCommand();
    const properties = [`-Dlogstash.home=${home}`, `-Dlogstash.version=${version}`];
    const program = startProcess(java, [...flags, ...properties, 'Main', ...args], {
      env: { STANDIN_TIME_SCALE: '10', ...env },
    });
    cleanups.push(program.kill);
    const stats = async () => (await (await fetch(`http://127.0.0.1:${port}/_node/stats`)).json()).pipelines.main;
    return { ...program, stats };
  }

  /** Fills a topic with a list of records for each partition, and returns the input that reads it. */
  async function input(name, partitions, options = '') {
    const topic = `standin-${name}`;
    await admin.createTopics({ topics: [{ topic, numPartitions: partitions.length }] });
    const messages = partitions.flatMap((values, partition) => values.map((value) => ({ value, partition })));
    await producer.send({ topic, messages });
    return `input { kafka { bootstrap_servers => "${kafka.address}" topics => "[\${T:${topic},standin-none}]"
      group_id => "${topic}" auto_offset_reset => earliest decorate_events => basic auto_create_topics => false
      codec => json ${options} } }`;
  }

  async function commits(name) {
    const [{ partitions }] = await admin.fetchOffsets({ groupId: `standin-${name}`, topics: [`standin-${name}`] });
    return partitions.sort((a, b) => a.partition - b.partition).map(({ offset }) => Number(offset));
  }

  /** A bulk endpoint that gives each document the status that `answer` returns, or fails whole while `down`. */
  async function sink(answer: (document) => number = () => 201) {
    const state = { stored: [], down: false, output: '' };
    const server = createServer(async (request, response) => {
      const lines = Buffer.concat(await request.toArray())
        .toString()
        .split('\n');
      if (state.down) return response.writeHead(503).end();
      const items = lines
        .filter((_, i) => i % 2)
        .map((line) => {
          const status = answer(JSON.parse(line));
          if (status === 201) state.stored.push(JSON.parse(line));
          return { index: { status } };
        });
      response.end(JSON.stringify({ errors: items.some(({ index }) => index.status !== 201), items }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    cleanups.push(() => server.close());
    state.output = `output { elasticsearch { hosts => "127.0.0.1:${server.address()['port']}" index => "logs" } }`;
    return state;
  }

  const numbered = (count) => Array.from({ length: count }, (_, n) => JSON.stringify({ n }));

  it('refuses what Logstash refuses, by version', async () => {
    const valid = 'input { kafka {} } output { elasticsearch { ssl => true } }';
    const cases = [
      [valid, {}, 'Configuration OK'],
      [valid, { version: '9.1.0' }, "Unknown setting 'ssl'"],
      [valid, { settings: 'pipeline.output.workers: 8' }, "Unknown setting 'pipeline.output.workers'"],
      ['input { kafka { consumer_threads => "${N}" } }', {}, 'Cannot evaluate `${N}`'],
      ['input { kafka {} }\nfilter { if [a] = 1 {} }', {}, 'line 2, column 17'],
    ] as const;
    for (const [pipeline, options, message] of cases) {
      const program = await logstash(pipeline, { ...options, args: ['-t'] });
      expect(await program.exited, program.log()).to.equal(message === 'Configuration OK' ? 0 : 1);
      expect(program.log()).to.include(message);
    }
  });

  it('runs conditionals, mutate, split and ruby', async () => {
    const { stored, output } = await sink();
    const records = ['{"n":"1.5","parts":["a","b"]}', '[{"n":2},{"skip":true}]', '{"event":"click"}'];
    const program = await logstash(`${await input('filters', [records])} filter {
      if [skip] or [n] in [7, 8] { drop {} } else if [parts] { split { field => parts } }
      mutate { convert => ["n", "float"] }
      ruby { init => 'require "digest"' code => '
        event.set("big", event.get("[@metadata][kafka]")["offset"] + 2**53 > 2**53)
        if event.get("n") == 2
          new_event_block.call(event.clone.tap { |made| made.set("n", Digest::SHA256.hexdigest("")[0, 4]) })
        end' }
      mutate { remove_field => ["@timestamp", "@version", "message"] }
    } ${output}`);
    await program.waitFor('five documents', () => stored.length === 5);
    const event = { original: records[0] };
    expect(stored).to.have.deep.members([
      { n: 1.5, parts: 'a', event, big: false },
      { n: 1.5, parts: 'b', event, big: false },
      { n: 2, big: true },
      { n: 'e3b0', big: true },
      { tags: ['_jsonparsefailure'], big: true },
    ]);
  });

  it('commits on all partitions at a slow rate, and loses and repeats nothing on SIGTERM', async () => {
    const { stored, output } = await sink();
    const pipeline = (await input('slow', [numbered(5000), numbered(5000)])) + output;
    const program = await logstash(pipeline, { env: { STANDIN_THREAD_RATE: '100' } });
    await waitFor('commits on both partitions', async () => Math.min(...(await commits('slow'))) > 50);
    expect((await program.stats()).flow.queue_backpressure.lifetime).to.equal(0);
    expect(await program.stop()).to.equal(0);
    const [first, second] = await commits('slow');
    expect(stored.length).to.equal(first + second);
    expect(stored.length).to.be.below(5000);
  });

  it('retries, drops and counts by status, and gives up its memory when stopped with the sink down', async () => {
    const answers = [[201], [429, 201], [409], [400]];
    const target = await sink(({ n }) => answers[n].shift());
    const program = await logstash((await input('statuses', [numbered(4)])) + target.output);
    const documents = { successes: 2, retryable_failures: 1, non_retryable_failures: 1, dlq_routed: 1 };
    await waitFor('the counters', async () =>
      expect((await program.stats()).plugins.outputs[0].documents).to.eql(documents),
    );
    target.down = true;
    await producer.send({ topic: 'standin-statuses', messages: [{ value: '{"n":4}' }] });
    await waitFor('a failed request', async () => (await program.stats()).plugins.outputs[0].bulk_requests.failures);
    expect(await program.stop()).to.equal(0);
    expect(await commits('statuses')).to.eql([5]);
    expect(target.stored).to.have.length(2);
  });

  it('hangs one thread on a marked record while the other reads on', async () => {
    const { stored, output } = await sink();
    const program = await logstash((await input('hang', [['{}'], ['{}']], 'consumer_threads => 2')) + output);
    await waitFor('both threads to have a partition', async () => {
      const [{ members, state }] = (await admin.describeGroups(['standin-hang'])).groups;
      return state === 'Stable' && members.length === 2 && stored.length >= 2;
    });
    const messages = [0, 1].map((partition) => ({ partition, value: partition ? '{}' : '{"a":"standin:hang"}' }));
    await producer.send({ topic: 'standin-hang', messages });
    await waitFor('the other commit', async () => (await commits('hang'))[1] === 2);
    expect((await commits('hang'))[0]).to.be.below(2);
    expect(await program.stop()).to.equal(0);
    expect(await commits('hang')).to.eql([2, 2]);
  });
});
