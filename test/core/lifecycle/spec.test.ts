import { expect } from 'chai';
import { parseConfig } from '../../../src/api/logstash-syntax/index.js';
import { parsePipeline } from '../../../src/api/parse.js';
import { pipelineConfig } from '../../../src/core/render/config.js';
import { manifestOf, pipelineOf } from './helpers.js';

describe('spec.elasticsearch', () => {
  for (const [es, field, message, spec] of [
    [{ index: 'App-%{+YYYY}' }, 'index', 'lower case'],
    [{ dataStream: 'orders' }, 'dataStream', 'logs-shop-default'],
    [{ hosts: ['http://a', 'https://b'] }, 'hosts', 'all https'],
    [{ dataStream: 'logs-a-b', lifecycle: { deleteAfter: '7d' } }, '', 'remove lifecycle'],
    [{ dataStream: 'logs-a-b', documentId: 'Record' }, '', 'remove documentId'],
    [{ documentId: 'Record' }, 'documentId', 'json or plain', { logstash: { groupId: 'g', codec: 'json_lines' } }],
    [{ lifecycle: {} }, 'lifecycle', 'deleteAfter: 60d'],
    [{ lifecycle: { deleteAfter: '0d' } }, 'lifecycle.deleteAfter', 'above zero'],
    [{ lifecycle: { deleteAfter: '1w' } }, 'lifecycle.deleteAfter', '7d'],
    [{ lifecycle: { warmAfter: '9d', deleteAfter: '8d' } }, 'lifecycle.warmAfter', 'later than deleteAfter'],
    [{ lifecycle: { deleteAfter: '8d', warmNodeAttributes: { a: 'b' } } }, 'lifecycle.warmNodeAttributes', 'warmAfter'],
  ] as const) {
    it(`refuses ${JSON.stringify(es)}`, () => {
      const [issue] = parsePipeline(manifestOf(es, spec))['issues'];
      expect(issue.field).to.equal(['spec.elasticsearch', field].filter(Boolean).join('.'));
      expect(issue.message).to.include(message);
    });
  }

  const render = (es, topics = ['app'], spec = {}) => {
    const text = pipelineConfig(pipelineOf(es, spec), { group: 'main', topics, replicas: 1, threadsPerPod: 1 });
    parseConfig(text);
    return text;
  };

  it("gives Logstash the URL's own port, where it would assume 9200", () => {
    expect(render({ hosts: ['https://a/es', 'https://[::1]', 'https://b:9243'] })).to.include(
      '["https://a:443/es", "https://[::1]:443", "https://b:9243"]',
    );
  });

  it('creates documents only where the name may be a data stream', () => {
    expect(render({}, ['app', 'Logs'])).to.include('action => "create"');
    expect(render({}, ['app', 'logstash'])).not.to.include('action =>');
  });

  it("carries the codec's options over when Record decodes in a filter", () => {
    const logstash = { groupId: 'g', codec: 'json { target => "[doc]" charset => "GBK" }' };
    expect(render({ documentId: 'Record' }, ['app'], { logstash }))
      .to.include('charset => "GBK"')
      .and.include('set("[doc]", item)');
  });
});
