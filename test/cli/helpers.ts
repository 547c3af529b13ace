import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { parsePipeline } from '../../src/api/parse.js';
import { parseSnapshot } from '../../src/api/snapshot.js';
import { InputError } from '../../src/cli/errors.js';

const folder = mkdtempSync(join(tmpdir(), 'syncpipeline-cli-'));
process.once('exit', () => rmSync(folder, { recursive: true }));
let made = 0;

export function fileWith(content) {
  const file = join(folder, `${made++}.yaml`);
  writeFileSync(file, content);
  return file;
}

/** The message of the InputError that a promise must reject with. */
export async function refusal(promise) {
  const error = await promise.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).to.be.instanceOf(InputError);
  return error.message;
}

export const manifestWith = (spec = {}) => ({
  apiVersion: 'syncpipeline.dev/v1alpha1',
  kind: 'SyncPipeline',
  metadata: { name: 'logs' },
  spec: {
    kafka: { bootstrapServers: ['kafka:9092'] },
    topics: [{ pattern: '.*', ordering: 'None' }],
    logstash: { groupId: 'logstash' },
    elasticsearch: { hosts: ['http://es:9200'] },
    ...spec,
  },
});

function accepted(result) {
  expect(result.issues).to.equal(undefined, JSON.stringify(result.issues));
  return result;
}
export const pipelineWith = (spec = {}) => accepted(parsePipeline(manifestWith(spec))).pipeline;
export const snapshotWith = (file) => accepted(parseSnapshot(file)).value;
