import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { PIPELINE_GAUGES } from '../../src/controller/pipelines/gauges.js';
import { documents, kubernetesBin } from '../cluster/kubernetes.js';
import { promtool, startPrometheus } from '../cluster/monitoring.js';
import { chart } from '../cluster/operator.js';
import { repository, run } from '../cluster/process.js';
import { withFixture } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';

const ruleFile = join(chart, 'files/alerts.yaml');
const ruleText = readFileSync(ruleFile, 'utf8');
const alerts = parse(ruleText).groups.flatMap(({ rules }) => rules);
const dashboard = JSON.parse(readFileSync(join(chart, 'files/dashboard.json'), 'utf8'));

/** Stands in for a Canal that takes the same rows from its buffer again and again, and never gets them into Kafka. */
async function startStuckCanal(t) {
  let tries = 0;
  const server = createServer((_request, response) => {
    const figures = {
      ...{ store_produce_seq: 120, store_consume_seq: 100, put_rows: 60, ack_rows: 50, get_rows: 50 + 10 * ++tries },
      ...{ transactions: 40, traffic_delay: 900, get_delay: 400_000, publish_blocking_time: 0, sink_blocking_time: 0 },
    };
    const lines = Object.entries(figures).map(
      ([name, value]) => `canal_instance_${name}{destination="shop",} ${value}\n`,
    );
    response.end(lines.join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/metrics`;
}

describe('monitoring', function () {
  this.timeout(600_000);

  it('alerts on both incidents, and not on a healthy pipeline', async () => {
    const cases = join(import.meta.dirname, 'alert-cases.yaml');
    expect(await run(await promtool(), ['test', 'rules', cases])).to.include('SUCCESS');
    for (const { alert } of alerts) expect(readFileSync(cases, 'utf8')).to.include(`alertname: ${alert}\n`);
  });

  it('documents every alert and figure', () => {
    const page = readFileSync(join(repository, 'docs/observability.md'), 'utf8');
    for (const name of [...alerts.map(({ alert }) => alert), ...PIPELINE_GAUGES.map(({ name }) => name)]) {
      expect(page).to.include(`\`${name}\``);
    }
  });

  it("puts the rules and the dashboard in the chart, with a ServiceMonitor for the chart's Service", async () => {
    const enabled = ['serviceMonitor', 'prometheusRule', 'dashboard'].map((name) => `${name}.enabled=true`);
    const values = ['image.repository=x', 'prometheusRule.labels.release=main', ...enabled].join(',');
    const objects = documents(await run(join(await kubernetesBin(), 'helm'), ['template', chart, '--set', values]));
    const { Service, ServiceMonitor, PrometheusRule, ConfigMap } = Object.fromEntries(objects.map((o) => [o.kind, o]));

    expect(PrometheusRule.spec).to.eql(parse(ruleText));
    expect(PrometheusRule.metadata.labels).to.include({ release: 'main' });
    expect(JSON.parse(ConfigMap.data['syncpipeline.json'])).to.eql(dashboard);
    expect(Service.metadata.labels).to.include(ServiceMonitor.spec.selector.matchLabels);
    expect(ServiceMonitor.spec.endpoints[0]).to.include({ port: Service.spec.ports[0].name, honorLabels: true });
  });

  it('gives a real Prometheus data for every query of the dashboard, and both incidents to alert on', () =>
    withFixture(async (t) => {
      const topic = await t.createTopic('orders', 1);
      await t.producer.send(topic, 30_000);
      t.standInRates(200, 200);
      await t.applyPipeline({
        topics: [{ name: topic, ordering: 'Key' }],
        logstash: { startFrom: 'Earliest', replicas: { max: 1 } },
        canal: { external: { metricsUrl: await startStuckCanal(t), destination: 'shop' } },
      });
      const operator = await t.startOperator();
      const prometheus = await startPrometheus(new URL(operator.url).host, ruleFile);
      t.defer(prometheus.stop);
      const hasData = (query) =>
        waitFor(query, async () => (await prometheus.query(query)).some(({ value }) => value[1] !== 'NaN'));
      const filled = (query) =>
        query
          .replaceAll('$namespace', t.namespace)
          .replaceAll('$pipeline', 'logs')
          .replaceAll('$__rate_interval', '1m');

      for (const { expr } of dashboard.panels.flatMap(({ targets }) => targets)) await hasData(filled(expr));
      for (const { name, query } of dashboard.templating.list.filter(({ type }) => type === 'query')) {
        const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(query);
        expect(await prometheus.api(`label/${label}/values`, { 'match[]': filled(series) })).to.eql([
          filled(`$${name}`),
        ]);
      }
      for (const name of new Set(ruleText.match(/syncpipeline_\w+/g))) await hasData(name);

      t.producer.rate(topic, 1000);
      for (const alert of ['SyncPipelineSourceStuck', 'SyncPipelineBacklogGrowing']) {
        await hasData(`ALERTS{alertname="${alert}", namespace="${t.namespace}", pipeline="logs"}`);
      }
      const { groups } = await prometheus.api('rules');
      expect(groups.flatMap(({ rules }) => rules.map(({ health }) => health))).to.eql(alerts.map(() => 'ok'));

      await t.delete('SyncPipeline', 'logs');
      await waitFor('its series to go', async () => (await prometheus.query('{pipeline="logs"}')).length === 0);
      for (const line of t.operatorLog().trimEnd().split('\n')) {
        expect(JSON.parse(line)).to.include.keys('time', 'level', 'msg');
      }
    }));
});
