import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, normalize, resolve, sep } from 'node:path';
import { MAX_CONFIG_LENGTH } from '../api/logstash-syntax/index.js';
import { formatSize } from '../api/units.js';
import { configPathsOf, roleOf } from '../offline/import/layout.js';
import { Report } from '../offline/import/source.js';
import { InputError } from './errors.js';
import { labelOf, readText } from './read-text.js';

const MAX_FILES = 1000;
const MAX_DEPTH = 8;
/** Settings files are a few KiB, and take several times as long to parse as a pipeline does. */
const MAX_SETTINGS_BYTES = 256 * 1024;

/** In a folder, only these are Logstash's or Canal's. A file that is named on the command line is always read. */
const WANTED = /\.(conf|cfg|config)$|^(logstash|pipelines)\.ya?ml$|^(canal|instance)\.properties$/i;
/** These lie beside them under like names. */
const OTHERS = /jaas|^krb5|^logstash-sample/i;

const isWanted = (name: string) => WANTED.test(name) && !OTHERS.test(name);
const statOf = (path: string) => stat(path).catch(() => undefined);

/** Reads the files named, and those in the folders named. `skipped` lists what a folder held besides. */
export async function readSources(names: string[]) {
  const skipped = new Report();
  const paths = new Map<string, string>();
  let seen = 0;
  const visit = async (path: string, depth: number): Promise<void> => {
    if (++seen > MAX_FILES)
      throw new InputError(`${path}: is past the limit of ${MAX_FILES} files: name a smaller folder`);
    // What cannot be examined cannot be read either, and the reader says why.
    const isFolder = path !== '-' && (await statOf(path))?.isDirectory();
    if (isFolder && depth < MAX_DEPTH) {
      // Logstash passes over these too, which also leaves out the `..data` of a mounted ConfigMap.
      const entries = (await readdir(path)).filter((name) => !/^\.|~$/.test(name));
      for (const name of entries.sort()) await visit(join(path, name), depth + 1);
    } else if (!isFolder && (depth === 0 || isWanted(basename(path)))) {
      paths.set(resolve(path), path);
    } else {
      skipped.notCarried(
        { file: path, line: 1 },
        `This ${isFolder ? 'folder' : 'file'}`,
        'name it on the command line if Logstash reads it',
      );
    }
  };
  for (const name of names) await visit(normalize(name), 0);
  if ([...paths.values()].every((path) => roleOf(path) !== 'config')) {
    for (const path of [...paths.values()].filter((file) => roleOf(file) === 'settings')) {
      for (const found of await findConfigs(path)) await visit(found, 0);
    }
  }
  if (paths.size === 0) throw new InputError(`${names.join(', ')}: holds no .conf file, and so no kafka input`);

  const files = [];
  let length = 0;
  for (const path of paths.values()) {
    const text = await readText(path, roleOf(path) === 'config' ? MAX_CONFIG_LENGTH : MAX_SETTINGS_BYTES);
    if ((length += text.length) > MAX_CONFIG_LENGTH) {
      throw new InputError(
        `${path}: the files together are larger than the limit of ${formatSize(MAX_CONFIG_LENGTH)}B`,
      );
    }
    files.push({ path: labelOf(path).replaceAll(sep, '/'), text });
  }
  return { files, skipped: skipped.findings.filter(({ file }) => !paths.has(resolve(file))) };
}

/** What the path.config entries of a settings file point at: a copy beside that file, or else the place itself. */
async function findConfigs(settingsFile: string): Promise<string[]> {
  const found = [];
  const folder = dirname(settingsFile);
  for (const path of configPathsOf(settingsFile, await readText(settingsFile, MAX_SETTINGS_BYTES))) {
    const parts = path.split('/').filter(Boolean);
    const ends = parts.map((_, from) => parts.slice(from).join('/'));
    for (const candidate of [...ends.flatMap((end) => [join(folder, end), join(folder, '..', end)]), path]) {
      if (!(await statOf(candidate))) continue;
      found.push(candidate);
      break;
    }
  }
  return found;
}
