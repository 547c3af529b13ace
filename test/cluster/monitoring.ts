import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { conda, installed } from './install.js';
import { attempt, freePort, lazy, prerequisite, run, startProcess, tempFolder } from './process.js';

const bin = lazy(async () => join(await conda('monitoring', ['prometheus=2.34.0', 'lua=5.1.5']), 'bin'));

/** Lua 5.1, the version that Argo CD's interpreter implements. */
export const lua = async () => join(await bin(), 'lua');

/** conda-forge's Prometheus comes without promtool. Unless it is on the PATH, the distribution's is unpacked. */
export const promtool = lazy(async () => {
  if ((await attempt('promtool', ['--version'])).code === 0) return 'promtool';
  if (!existsSync('/usr/bin/apt-get')) prerequisite('promtool', 'https://prometheus.io/download');
  const folder = await installed('promtool', 'apt', async (target) => {
    const cwd = join(target, 'work');
    mkdirSync(join(cwd, 'lists/partial'), { recursive: true });
    // Package lists of our own, so that it needs no root and changes nothing on the machine.
    const apt = ['-o', `Dir::State::Lists=${cwd}/lists`, '-o', `Dir::Cache=${cwd}`];
    await run('apt-get', [...apt, 'update']);
    // Newer releases give it a package of its own.
    const separate = await attempt('apt-get', [...apt, 'download', 'promtool'], { cwd });
    if (separate.code !== 0) await run('apt-get', [...apt, 'download', 'prometheus'], { cwd });
    await run('dpkg', ['--extract', readdirSync(cwd).find((name) => name.endsWith('.deb')), 'root'], { cwd });
    renameSync(join(cwd, 'root/usr/bin/promtool'), join(target, 'promtool'));
    rmSync(cwd, { recursive: true });
  });
  return join(folder, 'promtool');
});

/** Starts a real Prometheus that scrapes one address and evaluates one rule file, every second. */
export async function startPrometheus(target: string, ruleFile: string) {
  const folder = tempFolder('prometheus');
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [ruleFile],
    // The labels and the setting that the chart's ServiceMonitor leads to.
    scrape_configs: [
      {
        job_name: 'syncpipeline',
        honor_labels: true,
        static_configs: [{ targets: [target], labels: { namespace: 'operators' } }],
      },
    ],
  };
  writeFileSync(join(folder, 'prometheus.yml'), JSON.stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const server = startProcess(join(await bin(), 'prometheus'), [`--web.listen-address=${address}`], { cwd: folder });

  async function api(path: string, parameters = {}) {
    const url = `http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`;
    const { data, error } = await (await fetch(url, { signal: AbortSignal.timeout(10_000) })).json();
    if (error) throw new Error(error);
    return data;
  }
  await server.waitFor('Prometheus to start', () => api('rules'));
  return { api, query: async (query: string) => (await api('query', { query })).result, stop: server.kill };
}
