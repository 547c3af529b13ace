import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expect } from 'chai';
import { Command } from 'commander';
import { InputError } from '../../src/cli/errors.js';
import { registerImport } from '../../src/cli/import.js';
import { readSources } from '../../src/cli/import-files.js';
import { conf, KAFKA } from '../offline/import/helpers.js';

describe('the import command', () => {
  const root = mkdtempSync(join(tmpdir(), 'import-'));
  after(() => rmSync(root, { recursive: true }));

  function folder(files: Record<string, string>): string {
    const path = mkdtempSync(join(root, 'files-'));
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(path, name)), { recursive: true });
      writeFileSync(join(path, name), text);
    }
    return path;
  }

  async function run(text: string, ...args: string[]) {
    const file = join(folder({ 'a.conf': text }), 'a.conf');
    const printed = { stdout: '', stderr: '' };
    const writes = { stdout: process.stdout.write, stderr: process.stderr.write };
    for (const name of ['stdout', 'stderr']) process[name].write = (chunk) => Boolean((printed[name] += chunk));
    try {
      const program = new Command();
      registerImport(program);
      await program.parseAsync(['import', file, ...args], { from: 'user' });
      return { ...printed, code: process.exitCode ?? 0 };
    } finally {
      for (const name of ['stdout', 'stderr']) process[name].write = writes[name];
      process.exitCode = undefined;
    }
  }

  it('prints the manifest of a file saved on Windows, and the warnings apart from it', async () => {
    const text = conf({ input: 'bootstrap_servers => "${K}"', filter: '# 注释' }).replaceAll('\n', '\r\n');
    const { code, stdout, stderr } = await run(
      `\ufeff${text}`,
      '--env',
      'K=kafka:9092',
      '--name',
      'logs',
      '-o',
      'json',
    );
    expect(code).to.equal(0);
    expect(JSON.parse(stdout)).to.nested.include({
      'metadata.name': 'logs',
      'spec.kafka.bootstrapServers[0]': 'kafka:9092',
      'spec.logstash.filter': '# 注释\n',
    });
    expect(stderr).to.contain('a.conf:2: warning LatestSkipsRecords: ');
  });

  it('prints the manifest and exits with 1 for an error', async () => {
    const { code, stdout } = await run(conf({ input: `${KAFKA} isolation_level => read_committed` }));
    expect(code).to.equal(1);
    expect(stdout).to.contain('mode: Observe');
  });

  it('takes a syntax error for bad input', async () => {
    const error = await run('input {\n  kafka { a = 1 }').catch((thrown) => thrown);
    expect(error).to.be.instanceOf(InputError);
    expect(error.message).to.contain('a.conf:2:13: expected "=>", found "="');
  });

  it("reads a folder's configuration once, and lists what it passes over", async () => {
    const names = [
      'conf.d/a.conf',
      'conf.d/.b.conf',
      'conf.d/c.conf~',
      'Logstash.YML',
      'jvm.options',
      'kafka_jaas.conf',
    ];
    const path = folder(Object.fromEntries(names.map((name) => [name, ''])));
    const { files, skipped } = await readSources([path, join(path, 'conf.d/a.conf')]);
    expect(files.map((file) => relative(path, file.path))).to.eql(['Logstash.YML', 'conf.d/a.conf']);
    expect(skipped.map(({ file }) => relative(path, file))).to.eql(['jvm.options', 'kafka_jaas.conf']);
  });

  it('finds the files of a pipelines.yml that is given alone', async () => {
    const path = folder({
      'config/pipelines.yml': '- path.config: /usr/share/logstash/pipeline/*.conf',
      'pipeline/a.conf': '',
    });
    const { files } = await readSources([join(path, 'config/pipelines.yml')]);
    expect(files.map((file) => relative(path, file.path))).to.eql(['config/pipelines.yml', 'pipeline/a.conf']);
  });

  it('refuses a missing file, an empty folder and files past the limit', async () => {
    const failure = (path: string) => readSources([path]).then(String, ({ message }) => message);
    const large = ' '.repeat(1_100_000);
    expect(await failure(join(root, 'none.conf'))).to.contain('none.conf: there is no such file');
    expect(await failure(folder({}))).to.contain('no kafka input');
    expect(await failure(folder({ 'a.conf': large, 'b.conf': large }))).to.contain(
      'together are larger than the limit of 2MiB',
    );
  });
});
