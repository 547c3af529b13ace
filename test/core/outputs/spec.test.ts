import { expect } from 'chai';
import { parseConfig } from '../../../src/api/logstash-syntax/index.js';
import { parsePipeline } from '../../../src/api/parse.js';
import { pipelineConfig } from '../../../src/core/logstash/config.js';
import { manifestOf, pipelineOf } from './helpers.js';

describe('spec.elasticsearch', () => {
  for (const [es, field, message] of [
    [{ index: 'App-%{+YYYY}' }, 'index', 'lower case'],
    [{ dataStream: 'orders' }, 'dataStream', 'logs-shop-default'],
    [{ hosts: ['http://a', 'https://b'] }, 'hosts', 'all https'],
    [{ dataStream: 'logs-a-b', lifecycle: { deleteAfter: '7d' } }, '', 'remove lifecycle'],
    [{ documentId: 'none' }, 'documentId', 'Auto, None, or a format'],
    [{ documentId: '%{+YYYY}' }, 'documentId', 'a field in it'],
    [{ documentId: '%{id}" action => "delete' }, 'documentId', 'double quote'],
    [{ hosts: ['http://es'], apiKeySecretRef: { name: 'key' } }, 'apiKeySecretRef', 'only over TLS'],
    [{ rejected: { index: 'r-%{app}' } }, 'rejected.index', 'may end in a date'],
    [{ rejected: { index: 'r', drop: true } }, 'rejected', 'either index or drop'],
    [{ lifecycle: {} }, 'lifecycle', 'deleteAfter: 60d'],
    [{ lifecycle: { deleteAfter: '0d' } }, 'lifecycle.deleteAfter', 'above zero'],
    [{ lifecycle: { deleteAfter: '1w' } }, 'lifecycle.deleteAfter', '7d'],
    [{ lifecycle: { warmAfter: '9d', deleteAfter: '8d' } }, 'lifecycle.warmAfter', 'later than deleteAfter'],
    [{ lifecycle: { deleteAfter: '8d', warmNodeAttributes: { a: 'b' } } }, 'lifecycle.warmNodeAttributes', 'warmAfter'],
  ] as const) {
    it(`refuses ${JSON.stringify(es)}`, () => {
      const [issue] = parsePipeline(manifestOf(es))['issues'];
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

  it('lets a later record replace an earlier one under an id format, whatever the name', () => {
    expect(render({ documentId: '%{id}' }, ['logs-app']))
      .to.include('document_id => "%{id}"')
      .and.not.include('action =>');
  });

  it('gives ids unless told not to, and keeps refused documents unless told not to', () => {
    const stream = render({ dataStream: 'logs-a-b' });
    expect(stream).to.include('record_ids => true').and.include('"syncpipeline-rejected-shop.logs_%{+YYYY-MM-dd}"');
    expect(render({ documentId: 'None', rejected: { drop: true } }))
      .to.include('record_ids => false')
      .and.not.include('rejected_index');
  });

  it('keeps the plain codec from copying each record under Record', () => {
    const logstash = { groupId: 'g', codec: 'plain { charset => "GBK" }' };
    expect(render({ documentId: 'Record' }, ['app'], { logstash })).to.match(
      /plain \{ ecs_compatibility => disabled +charset => "GBK"/,
    );
    expect(render({}, ['app'], { logstash })).to.include('codec => plain { charset');
  });
});
