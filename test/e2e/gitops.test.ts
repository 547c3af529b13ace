import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { documents } from '../cluster/kubernetes.js';
import { lua } from '../cluster/monitoring.js';
import { freePort, repository, run, tempFolder } from '../cluster/process.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { waitForPasses } from './operator-metrics.js';

const example = (file) => documents(readFileSync(join(repository, 'examples/gitops', file), 'utf8'));

function luaValue(value) {
  if (typeof value === 'string') return `"${[...Buffer.from(value)].map((byte) => `\\${byte}`).join('')}"`;
  if (value === null || typeof value !== 'object') return String(value ?? 'nil');
  if (Array.isArray(value)) return `{${value.map(luaValue)}}`;
  return `{${Object.entries(value).map(([key, item]) => `[${luaValue(key)}]=${luaValue(item)}`)}}`;
}

/** Runs the shipped check as Argo CD does: on the global `obj`, and without the standard libraries. */
async function argoHealth(object) {
  const key = `resource.customizations.health.${object.apiVersion.split('/')[0]}_${object.kind}`;
  const input = `
    local check = assert(loadstring(${luaValue(example('argocd/health.yaml')[0].data[key])}))
    local health = setfenv(check, { ipairs = ipairs, obj = ${luaValue(object)} })()
    io.write(health.status, ": ", health.message)`;
  return run(await lua(), ['-'], { input });
}

const health = async (t) => argoHealth(await t.get('SyncPipeline', 'logs'));
const topics = (t) => [{ name: `${t.prefix}orders`, ordering: 'None' }];

/** Helm 4 waits by the kstatus library, as Flux does. */
function installAndWait(t, manifest, timeout) {
  const folder = tempFolder('chart');
  mkdirSync(join(folder, 'templates'));
  writeFileSync(join(folder, 'Chart.yaml'), stringify({ apiVersion: 'v2', name: 'logs', version: '1.0.0' }));
  writeFileSync(join(folder, 'templates/logs.yaml'), stringify(manifest));
  const flags = ['--install', '--namespace', t.namespace, '--wait=watcher', `--timeout=${timeout}`];
  return t.kubernetes.helm(['upgrade', 'logs', folder, ...flags]);
}

scenarios('GitOps', { fixture: { pretend: true }, concurrency: 4 }, (scenario) => {
  scenario("Argo CD's check follows a pipeline through every state", async (t) => {
    await t.applyPipeline({ topics: topics(t) });
    expect(await health(t)).to.match(/^Progressing: Waiting for the operator/);
    const operator = await t.startOperator();
    const { message } = await t.waitForCondition('Ready');
    expect(await health(t)).to.equal(`Healthy: ${message}`);

    // The status still says Ready, but of the generation before.
    operator.signal('SIGSTOP');
    await t.editPipeline({ topics: [{ pattern: '(', ordering: 'None' }] });
    expect(await health(t)).to.match(/^Progressing/);
    operator.signal('SIGCONT');
    const stalled = await t.waitForCondition('Stalled');
    expect(await health(t)).to.equal(`Degraded: ${stalled.message}`);

    await t.editPipeline({ topics: topics(t), kafka: { bootstrapServers: [`127.0.0.1:${await freePort()}`] } });
    const reconciling = await t.waitForCondition('Reconciling');
    expect(await health(t)).to.equal(`Progressing: ${reconciling.message}`);

    await t.applyPipeline({ topics: topics(t), suspend: true });
    await waitFor('the suspension', async () => expect(await health(t)).to.match(/^Suspended/));
    await t.applyPipeline({ topics: topics(t) });
    await t.kubectl('annotate', 'sp', 'logs', 'syncpipeline.dev/suspend=true');
    await waitFor('the suspension', async () => expect(await health(t)).to.match(/^Suspended/));
  });

  scenario('kstatus waits for the operator, and a backlog fails no sync', async (t) => {
    const topic = await t.createTopic('orders');
    await t.producer.send(topic, 1000, { from: Date.now() - 7_200_000, to: Date.now() - 3_600_000 });
    const manifest = t.manifest({ topics: topics(t), logstash: { startFrom: 'Earliest' } });
    const refusal = await installAndWait(t, manifest, '3s').then(expect.fail, (error) => error);
    expect(refusal.message).to.match(/SyncPipeline.*InProgress/s);

    await t.startOperator();
    await t.waitForCondition('KeepingUp', { status: 'False' });
    await installAndWait(t, manifest, '90s');
    expect(await health(t)).to.match(/^Healthy/);
  });

  scenario('applying the same manifest again changes nothing, and no tracking label reaches a child', async (t) => {
    const manifest = t.manifest({ topics: topics(t) });
    const labels = { 'app.kubernetes.io/instance': 'tracked', 'kustomize.toolkit.fluxcd.io/name': 'tracked' };
    Object.assign(manifest.metadata, { labels, annotations: { 'argocd.argoproj.io/tracking-id': 'tracked' } });
    const kubectl = (...args) =>
      t.kubernetes.kubectl([...args, '--server-side', '-f', '-'], { input: stringify(manifest) });
    const children = async () => {
      const kinds = ['Deployment', 'ConfigMap', 'PodDisruptionBudget'];
      return (await Promise.all(kinds.map((kind) => t.list(kind, 'syncpipeline.dev/pipeline')))).flat();
    };
    const writes = async () => (await t.operatorWrites()).filter(({ resource }) => resource !== 'syncpipelines/status');

    await kubectl('apply');
    const operator = await t.startOperator();
    await t.waitForCondition('Ready');
    await waitForPasses(operator, 3);
    const before = await writes();
    expect(await kubectl('diff')).to.equal('');
    await kubectl('apply');
    await waitForPasses(operator, 3);

    const { metadata } = await t.get('SyncPipeline', 'logs');
    expect(metadata).to.include({ generation: 1 }).and.not.have.property('finalizers');
    expect(await writes()).to.eql(before);
    expect(await children()).to.have.length.above(1);
    for (const child of await children()) {
      expect(child.metadata.ownerReferences.map(({ uid }) => uid)).to.eql([metadata.uid]);
      expect(JSON.stringify(child)).to.not.include('tracked');
    }
  });

  scenario('the examples name our chart, with values that it accepts', async (t) => {
    const { source } = example('argocd/applications.yaml')[0].spec;
    const release = example('flux/operator.yaml')[1].spec;
    for (const [path, values] of [
      [source.path, source.helm.valuesObject],
      [release.chart.spec.chart, release.values],
    ]) {
      const rendered = await t.kubernetes.helm(['template', join(repository, path), '-f', '-'], {
        input: stringify(values),
      });
      expect(rendered).to.include(values.image.repository).and.include('kind: CustomResourceDefinition');
    }
  });
});
