import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Image } from '../image.js';
import { compileJava, java, smallJvm } from '../install.js';
import { canalJars } from './jars.js';

const HOME = '/home/admin/canal-server';

/** Canal's libraries, our launcher and a JDK, laid out as in the image, so that a Pod's command runs unchanged. */
export const canalImage: Image = {
  matches: (reference) => /(^|\/)canal-server\b/.test(reference),
  async prepare() {
    const [jars, program] = await Promise.all([canalJars(), java()]);
    const classes = await compileJava('canal-launcher', join(import.meta.dirname, 'java'), [`${jars}/*`]);
    return (container) => {
      const bin = join(container.scratch, 'jdk');
      mkdirSync(bin);
      symlinkSync(program, join(bin, 'java'));
      const [command, ...args] = [...container.command, ...(container.args ?? [])];
      const flags = [...smallJvm, '-Xms32m', '--add-opens=java.base/java.lang=ALL-UNNAMED'];
      return {
        command,
        args,
        env: { LOCAL_POD_IP: container.podIP, JDK_JAVA_OPTIONS: flags.join(' ') },
        mounts: [
          { hostPath: bin, mountPath: '/usr/java/latest/bin', readOnly: true },
          { hostPath: classes, mountPath: `${HOME}/bin`, readOnly: true },
          { hostPath: join(import.meta.dirname, 'conf'), mountPath: `${HOME}/conf`, readOnly: true },
          { hostPath: jars, mountPath: `${HOME}/lib`, readOnly: true },
        ],
      };
    };
  },
};
