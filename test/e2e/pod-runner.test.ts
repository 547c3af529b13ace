import { expect } from 'chai';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';

const shell = (script: string, more = {}) => ({
  name: 'main',
  image: 'busybox',
  command: ['bash', '-c', script],
  ...more,
});
const pod = (spec) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, spec });
const untilStopped = 'trap "exit 0" TERM; sleep 1000 & wait';
const reaches = (t, phase: string, name = 'p') =>
  waitFor(`${name} to be ${phase}`, async () => {
    const { status } = await t.get('Pod', name);
    expect(status.phase, JSON.stringify(status)).to.equal(phase);
    return status;
  });

scenarios('the pod runner', { concurrency: 5 }, (scenario) => {
  scenario('gives a pod its env and volumes at their real paths, once its Secret exists', async (t) => {
    await t.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c' }, data: { a: 'config' } });
    const env = [
      { name: 'WORD', valueFrom: { secretKeyRef: { name: 's', key: 'password' } } },
      { name: 'NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      { name: 'dotted.name', value: '$(NAME)-$$(NAME)' },
    ];
    const volumeMounts = [
      { name: 'c', mountPath: '/usr/share/example/config/a.yml', subPath: 'a' },
      { name: 's', mountPath: '/etc/example' },
      { name: 'e', mountPath: '/tmp' },
    ];
    const script = 'echo $WORD; printenv dotted.name; cat /usr/share/example/config/a.yml /etc/example/p /tmp/i';
    await t.apply(
      pod({
        restartPolicy: 'Never',
        initContainers: [shell('echo -n init > /tmp/i', { name: 'init', volumeMounts: volumeMounts.slice(2) })],
        containers: [shell(script, { env, volumeMounts })],
        volumes: [
          { name: 'c', configMap: { name: 'c' } },
          { name: 's', secret: { secretName: 's', items: [{ key: 'password', path: 'p' }] } },
          { name: 'e', emptyDir: {} },
        ],
      }),
    );
    await waitFor('the missing Secret to be named', async () =>
      expect(JSON.stringify((await t.get('Pod', 'p')).status)).to.include('secret \\"s\\" not found'),
    );
    await t.secret('s', { password: 'word' });
    await reaches(t, 'Succeeded');
    expect(await t.logs('p')).to.equal('word\np-$(NAME)\nconfigwordinit');
  });

  scenario('reports a failure with its exit code and the end of its log', async (t) => {
    const container = shell('echo one; echo two; exit 3', { terminationMessagePolicy: 'FallbackToLogsOnError' });
    await t.apply(pod({ restartPolicy: 'Never', containers: [container] }));
    const status = await reaches(t, 'Failed');
    expect(status.containerStatuses[0].state.terminated).to.include({ exitCode: 3, message: 'one\ntwo' });
    expect(await t.kubectl('logs', 'p', '--tail=1')).to.equal('two\n');
  });

  scenario('probes a server on its pod IP, and restarts it after SIGKILL', async (t) => {
    const server = `require('http').createServer((_, r) => r.end()).listen(9600, process.env.IP)`;
    const env = [{ name: 'IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } }];
    const readinessProbe = { httpGet: { path: '/', port: 9600 } };
    await t.apply(pod({ containers: [shell('', { command: [process.execPath, '-e', server], env, readinessProbe })] }));
    const ready = (restartCount: number) =>
      waitFor(`readiness after ${restartCount} restarts`, async () =>
        expect((await t.get('Pod', 'p')).status.containerStatuses[0]).to.include({ ready: true, restartCount }),
      );
    await ready(0);
    t.signal('p', 'SIGKILL');
    await ready(1);
    expect((await t.get('Pod', 'p')).status.containerStatuses[0].lastState.terminated.exitCode).to.equal(137);
  });

  scenario('kills a pod that outlasts its grace period', async (t) => {
    await t.apply(pod({ terminationGracePeriodSeconds: 1, containers: [shell('sleep 1000; true')] }));
    await reaches(t, 'Running');
    await t.delete('Pod', 'p');
    await waitFor('the pod to go', async () => !(await t.get('Pod', 'p')));
  });

  scenario("sends SIGTERM, and keeps a StatefulSet's claim for its next pod", async (t) => {
    const labels = { app: 's' };
    const container = shell(`echo start >> /data/log; cat /data/log; ${untilStopped}`, {
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
    });
    const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    await t.apply({
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { name: 's' },
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { terminationGracePeriodSeconds: 600, containers: [container] } },
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
      },
    });
    const logs = (text: string) => waitFor('the log', async () => expect(await t.logs('s-0')).to.equal(text));
    await logs('start\n');
    await t.delete('Pod', 's-0');
    await logs('start\nstart\n');
    await t.runner.emptyClaim(t.namespace, 'data-s-0');
    await t.delete('Pod', 's-0');
    await logs('start\n');
  });
});
