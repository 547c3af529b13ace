import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import type { Fixture } from '../cluster/fixture.js';
import { freePort, repository, run, startProcess, tempFolder } from '../cluster/process.js';
import { scenarios } from '../cluster/scenarios.js';

/** A copy of the sources as a clone would have them, so that nothing built here can hide a missing file. */
async function freshCheckout() {
  const folder = tempFolder('checkout');
  const listed = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: repository,
  });
  for (const file of listed.split('\0').filter((file) => file && existsSync(join(repository, file)))) {
    cpSync(join(repository, file), join(folder, file), { verbatimSymlinks: true });
  }
  return folder;
}

const npmInstall = (...args: string[]) =>
  run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...args], { cwd: tempFolder('home') });

async function expectWorkingCommand(t: Fixture, bin: string) {
  const { kubeconfig } = await t.account();
  const env = { ...process.env, PATH: `${bin}:${t.kubernetes.env.PATH}`, KUBECONFIG: kubeconfig };
  const manifest = t.manifest({ topics: [{ name: `${t.prefix}a`, ordering: 'None', rate: '1k/s' }] });
  const options = { env, cwd: tempFolder('elsewhere'), input: JSON.stringify(manifest) };

  const plan = await run('syncpipeline', ['plan', '-f', '-', '-o', 'json'], options);
  expect(JSON.parse(plan).pipelines[0].topics[0]).to.include({ name: `${t.prefix}a`, partitions: 6 });
  expect(await run('kubectl', ['syncpipeline', 'plan', '-f', '-', '-o', 'json'], options)).to.equal(plan);

  const operator = startProcess(
    'syncpipeline',
    ['run', '--namespace', t.namespace, '--listen', `127.0.0.1:${await freePort()}`],
    options,
  );
  t.defer(operator.kill);
  await t.apply(manifest);
  await operator.waitFor('its Deployment', async () => (await t.list('Deployment')).length);
  expect(await t.partitionsOf(`${t.prefix}a`)).to.equal(6);
}

scenarios(
  'the command, installed outside the checkout',
  { timeoutMs: 600_000, fixture: { pretend: true } },
  (scenario) => {
    scenario('works from npm pack', async (t) => {
      const cwd = await freshCheckout();
      symlinkSync(join(repository, 'node_modules'), join(cwd, 'node_modules'));
      const tarball = (await run('npm', ['pack', '--silent'], { cwd })).trim().split('\n').at(-1);
      const prefix = tempFolder('global');
      await npmInstall('--global', '--prefix', prefix, join(cwd, tarball));
      await expectWorkingCommand(t, join(prefix, 'bin'));
    });

    scenario('works from a git URL', async (t) => {
      const cwd = await freshCheckout();
      const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
      for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Test']]) await run('git', args, { cwd });
      const prefix = tempFolder('project');
      await npmInstall('--prefix', prefix, `git+file://${cwd}`);
      await expectWorkingCommand(t, join(prefix, 'node_modules/.bin'));
    });
  },
);
