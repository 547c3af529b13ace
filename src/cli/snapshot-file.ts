import { writeFile } from 'node:fs/promises';
import { Document, isCollection, visit } from 'yaml';
import type { Pipeline } from '../api/pipeline.js';
import { parseSnapshot, type Snapshot, type SnapshotFile } from '../api/snapshot.js';
import { keyOf } from '../core/model/neighbours.js';
import { InputError } from './errors.js';
import { labelOf } from './read-text.js';
import { readYaml, refusalOf } from './read-yaml.js';

/** Reads a snapshot file, and returns the way to find a pipeline's snapshot in it. */
export async function readSnapshots(file: string): Promise<(pipeline: Pipeline) => Snapshot> {
  const snapshots = (await readYaml(file)).map((document) => {
    const result = parseSnapshot(document.value);
    if ('issues' in result) throw refusalOf(document, result.issues);
    return result.value;
  });
  if (snapshots.length === 0)
    throw new InputError(
      `${labelOf(file)}: is empty, and must hold topics: [{name: orders, partitions: 3, rate: 10k/s}]`,
    );
  return (pipeline) => {
    const own =
      snapshots.length === 1 ? snapshots : snapshots.filter((snapshot) => snapshot.pipeline === keyOf(pipeline));
    if (own.length === 1) return own[0]!;
    throw new InputError(
      `${labelOf(file)}: holds several snapshots, so exactly one must have pipeline: ${keyOf(pipeline)}`,
    );
  };
}

/** One line for each topic and member. */
export function snapshotText(snapshot: SnapshotFile): string {
  const document = new Document(snapshot, { version: '1.1', aliasDuplicateObjects: false });
  document.commentBefore = ' Partitions follow sustainedRate: remove it to have an edited rate count as sustained.';
  visit(document, {
    Pair(_, { key, value }) {
      if (!isCollection(value) || !['topics', 'members'].includes(String(key))) return;
      for (const item of value.items) if (isCollection(item)) item.flow = true;
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

export async function writeSnapshots(file: string, snapshots: SnapshotFile[]): Promise<void> {
  await writeFile(file, snapshots.map(snapshotText).join('---\n')).catch((error: NodeJS.ErrnoException) => {
    throw new InputError(
      `${file}: cannot be written (${error.code}): give --save a file in a folder that you may write to`,
    );
  });
}
