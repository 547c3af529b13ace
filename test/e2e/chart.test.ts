import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { buildDockerfile, operatorImage } from '../cluster/dockerfile.js';
import { createFixture, type Fixture } from '../cluster/fixture.js';
import { documents } from '../cluster/kubernetes.js';
import { chart } from '../cluster/operator.js';
import { lazy, tempFolder } from '../cluster/process.js';
import { startCluster, type Cluster } from '../cluster/shared.js';
import { waitFor } from '../cluster/wait.js';

const restricted = { 'pod-security.kubernetes.io/enforce': 'restricted' };
const crdName = 'syncpipelines.syncpipeline.dev';
const account = 'system:serviceaccount:system:syncpipeline';

// One release's life, so each test builds on those before it.
describe('the Helm chart', function () {
  this.timeout(400_000);
  const image = lazy(buildDockerfile);
  let cluster: Cluster;
  let t: Fixture;
  let topic: string;
  const helm = (...args: string[]) => cluster.kubernetes.helm([...args, '--namespace', 'system']);
  const operatorPods = () => t.in('system').list('Pod', 'app.kubernetes.io/component=operator');
  const podsOfPipeline = async () =>
    (await t.list('Pod', 'syncpipeline.dev/group')).map(({ metadata }) => metadata.uid);

  before(async () => {
    [cluster] = await Promise.all([startCluster({ crds: false, images: [operatorImage(image)] }), image()]);
    t = await createFixture({ cluster });
    await cluster.kubernetes.createNamespace('system', restricted);
    await cluster.kubernetes.createNamespace(t.namespace, restricted);
    topic = await t.createTopic('a');
  });
  afterEach(async function () {
    if (this.currentTest.state !== 'failed') return;
    const logs = ['logs', '--namespace=system', '--selector=app.kubernetes.io/name=syncpipeline', '--tail=20'];
    console.error(await t.report(), await cluster.kubernetes.kubectl(logs).catch(String));
  });
  after(async () => {
    await t?.close();
    await cluster?.stop();
  });

  it("builds an image with the Dockerfile's steps that holds no sources or build tools", async () => {
    const { root, user } = await image();
    expect(user).to.match(/^[1-9]\d*:/);
    const has = (path: string) => existsSync(join(root, 'app', path));
    expect(['dist/cli/main.js', 'src', 'node_modules/typescript'].filter(has)).to.eql(['dist/cli/main.js']);
  });

  it('refuses a missing image and a mistyped value, naming each', async () => {
    const refusal = (...args: string[]) =>
      helm('install', 'syncpipeline', chart, ...args).then(() => 'installed', String);
    expect(await refusal()).to.include('Set image.repository');
    expect(await refusal('--set', 'image.repository=x,replicaCount=3')).to.match(/'replicaCount' not allowed/);
  });

  it('installs an operator that runs a pipeline, all under restricted Pod Security', async () => {
    const values = 'image.repository=syncpipeline,extraArgs={--time-scale=10}';
    await helm('install', 'syncpipeline', chart, '--set', values, '--wait');
    expect(await operatorPods()).to.have.length(2);
    await t.applyPipeline({ logstash: { startFrom: 'Earliest' } });
    await t.producer.send(topic, 100);
    await t.waitForCondition('Ready');
    await t.expectAllDelivered();
    expect(cluster.kubernetes.requests(account).filter(({ code }) => code === 403)).to.eql([]);
  });

  it('upgrades the CRD and narrows itself to one namespace, restarting no Logstash', async () => {
    const next = tempFolder('chart');
    cpSync(chart, next, { recursive: true, filter: (path) => !path.endsWith('files/syncpipelines.yaml') });
    const [crd] = documents(readFileSync(join(chart, 'files/syncpipelines.yaml'), 'utf8'));
    crd.spec.names.shortNames.push('next');
    writeFileSync(join(next, 'files/syncpipelines.yaml'), JSON.stringify(crd));
    const before = await podsOfPipeline();

    const values = `image.tag=next,watchNamespace=${t.namespace},audit.enabled=true`;
    await helm('upgrade', 'syncpipeline', next, '--reuse-values', '--set', values, '--wait');
    await waitFor('the old operator to go', async () =>
      expect((await operatorPods()).map(({ spec }) => spec.containers[0].image)).to.eql([
        'syncpipeline:next',
        'syncpipeline:next',
      ]),
    );
    expect((await t.get('CustomResourceDefinition', crdName)).spec.names.shortNames).to.include('next');
    expect(await t.list('ClusterRoleBinding', 'app.kubernetes.io/name=syncpipeline')).to.be.empty;

    await t.editPipeline({ capacity: { maxPods: 20 } });
    await t.waitForCondition('Ready');
    expect(before).not.to.be.empty;
    expect(await podsOfPipeline()).to.eql(before);
  });

  it("runs the audit's CronJob under an account that can only read", async () => {
    const kubectl = (...args: string[]) => cluster.kubernetes.kubectl([...args, '--namespace=system']);
    await kubectl('create', 'job', 'now', '--from=cronjob/syncpipeline-audit');
    const status = await waitFor('the audit to end', async () => {
      const job = await t.in('system').get('Job', 'now');
      return (job.status.succeeded || job.status.failed) && job.status;
    });
    const report = await kubectl('logs', 'job/now');
    expect(status.succeeded, report).to.equal(1);
    expect(report).to.include(`${t.namespace}/logs`);
    // It first asks whether it may see other namespaces.
    const requests = cluster.kubernetes.requests(`${account}-audit`).filter(({ namespace }) => namespace);
    expect(requests.map(({ code }) => code))
      .to.include(200)
      .and.not.include(403);
    const { rules } = await t.get('Role', 'system:syncpipeline-audit');
    expect(['get', 'list', 'watch']).to.include.members(rules.flatMap(({ verbs }) => verbs));
  });

  it("gives Canal's pod a spec that restricted Pod Security admits", async () => {
    t.runner.configure(t.namespace, { pretend: true });
    await t.secret('mysql', { password: 'x' });
    const mysql = { address: '127.0.0.1:3306', username: 'canal', passwordSecretRef: { name: 'mysql' } };
    const canal = { mysql, tables: [{ match: 'shop\\.orders', topic: `rows-${t.namespace}` }] };
    await t.applyPipeline({ topics: undefined, canal, logstash: { groupId: `${t.prefix}rows` } }, 'rows');
    await waitFor("Canal's pod", async () =>
      expect((await t.list('Pod')).map(({ metadata }) => metadata.ownerReferences[0].kind)).to.include('StatefulSet'),
    );
  });

  it('leaves the CRD, and records flowing, when it is uninstalled', async () => {
    await helm('uninstall', 'syncpipeline', '--wait');
    await waitFor('the operator to go', async () => expect(await operatorPods()).to.be.empty);
    expect((await t.get('CustomResourceDefinition', crdName)).metadata).not.to.have.property('deletionTimestamp');
    expect(await t.get('SyncPipeline', 'logs')).to.exist;
    await t.producer.send(topic, 100);
    await t.expectAllDelivered();
  });
});
