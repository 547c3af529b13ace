import { cpSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Image } from './image.js';
import { conda } from './install.js';
import { repository, run, tempFolder } from './process.js';

/** What stands in for each base image: the same program from conda-forge. */
const bases = { 'node:24-slim': ['nodejs=24.16.0'] };

interface Stage {
  root: string;
  bin: string;
  workdir: string;
  user?: string;
  entrypoint?: string[];
  cmd?: string[];
}

/** Runs the Dockerfile's steps without Docker, each stage in a folder. A step that it does not know is an error. */
export async function buildDockerfile() {
  const stages = new Map<string, Stage>();
  const sent = readFileSync(join(repository, '.dockerignore'), 'utf8').split('\n');
  let stage: Stage;

  function copy(words: string[]) {
    const from = words[0].startsWith('--from=') ? stages.get(words.shift().split('=')[1]) : undefined;
    const target = join(stage.root, resolve(stage.workdir, words.pop()));
    for (const word of words) {
      if (!from && !sent.includes(`!${word}`)) throw new Error(`.dockerignore hides ${word}`);
      const source = join(from?.root ?? repository, word);
      const destination = statSync(source).isDirectory() ? target : join(target, basename(word));
      // A fresh checkout has no generated files.
      const filter = (path: string) => Boolean(from) || !path.includes('.generated.');
      cpSync(source, destination, { recursive: true, verbatimSymlinks: true, filter });
    }
  }

  const steps = {
    async FROM(text: string) {
      const [base, , name] = text.split(' ');
      stage = { root: tempFolder('image'), bin: join(await conda('node', bases[base]), 'bin'), workdir: '/' };
      stages.set(name, stage);
    },
    WORKDIR: (path: string) => mkdirSync(join(stage.root, (stage.workdir = path)), { recursive: true }),
    COPY: (text: string) => copy(text.split(' ')),
    RUN: (script: string) =>
      run('sh', ['-c', script], {
        cwd: join(stage.root, stage.workdir),
        env: { ...process.env, PATH: `${stage.bin}:${process.env.PATH}` },
      }),
    USER: (user: string) => (stage.user = user),
    ENTRYPOINT: (list: string) => (stage.entrypoint = JSON.parse(list)),
    CMD: (list: string) => (stage.cmd = JSON.parse(list)),
  };
  for (const line of readFileSync(join(repository, 'Dockerfile'), 'utf8').split('\n')) {
    const [, step, text] = /^([A-Z]+) (.*)/.exec(line) ?? [];
    if (step) await steps[step](text);
  }
  return stage;
}

/** The image `syncpipeline`, with any tag, for the pod runner. */
export const operatorImage = (build: () => Promise<Stage>): Image => ({
  matches: (reference) => reference.startsWith('syncpipeline:'),
  async prepare() {
    const { root, bin, workdir, entrypoint, cmd } = await build();
    return ({ command = entrypoint, args = cmd, podIP }) => ({
      command: command[0],
      // Pods share the machine's network, so "every address" must mean the pod's own.
      args: [...command.slice(1), ...args].map((word) => word.replace('0.0.0.0', podIP)),
      env: { PATH: bin },
      cwd: workdir,
      mounts: [{ hostPath: join(root, workdir), mountPath: workdir, readOnly: true }],
    });
  },
});
