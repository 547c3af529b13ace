import { createReadStream } from 'node:fs';
import { formatSize } from '../api/units.js';
import { readAtMost } from '../io/http.js';
import { InputError } from './errors.js';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder: name a file',
  EACCES: 'permission denied',
};

export const labelOf = (file: string) => (file === '-' ? '(standard input)' : file);

async function readBytes(file: string, maxBytes: number): Promise<Buffer> {
  let bytes: Buffer | undefined;
  try {
    bytes = await readAtMost(file === '-' ? process.stdin : createReadStream(file), maxBytes);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new InputError(`${labelOf(file)}: ${CAUSES[code] ?? message}`);
  }
  if (!bytes) throw new InputError(`${labelOf(file)}: is larger than the limit of ${formatSize(maxBytes)}B`);
  return bytes;
}

/** The text of a UTF-8 file, or of standard input for `-`, with no BOM and with \n between lines. */
export async function readText(file: string, maxBytes: number): Promise<string> {
  const bytes = await readBytes(file, maxBytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new InputError(`${labelOf(file)}: is not UTF-8 text (UTF-16 or GBK, perhaps): save it as UTF-8`);
  }
}
