import type { Pipeline } from '../api/pipeline.js';
import type { Snapshot } from '../api/snapshot.js';
import { type Review, review } from '../offline/audit/index.js';
import { type Finding, finding, listOf } from '../core/model/findings.js';
import { observeSnapshot } from '../offline/snapshot/load.js';
import { replay } from '../offline/snapshot/replay.js';
import { InputError } from './errors.js';
import type { SourceOptions } from './options.js';
import { readPipelines } from './read-pipelines.js';
import { readSnapshots, writeSnapshots } from './snapshot-file.js';

/** The pipelines of the given files, each reviewed against the source that the options name. */
export async function reviewsOf(options: SourceOptions): Promise<Review[]> {
  const { filename, snapshot, live, at, namespace } = options;
  if ([...filename, snapshot].filter((file) => file === '-').length > 1)
    throw new InputError('standard input can be read only once: give a file in place of one -');
  if (live) return liveReviews(options);
  const flags = {
    '--save': options.save,
    '--bootstrap-server': options.bootstrapServer,
    '--kafka-only': options.kafkaOnly,
  };
  for (const [flag, value] of Object.entries(flags))
    if (value) throw new InputError(`${flag} goes with --live: add that`);

  const pipelines = await readPipelines(filename, namespace);
  if (snapshot === undefined) return pipelines.map((pipeline) => offline(pipeline, at));
  const snapshotFor = await readSnapshots(snapshot);
  return pipelines.map((pipeline) => fromSnapshot(pipeline, snapshotFor(pipeline), at));
}

async function liveReviews(options: SourceOptions): Promise<Review[]> {
  const { Cluster } = await import('./live.js');
  const cluster = await Cluster.connect(options, options.kafkaOnly ? 'never' : 'optional');
  try {
    const pipelines = await readPipelines(options.filename, options.namespace ?? cluster.defaultNamespace);
    const readings = await Promise.all(pipelines.map((pipeline) => cluster.read(pipeline, options.at)));
    if (options.save)
      await writeSnapshots(
        options.save,
        readings.map(({ snapshot }) => snapshot),
      );
    return readings.map((reading) => reading.review);
  } finally {
    cluster.close();
  }
}

function fromSnapshot(pipeline: Pipeline, snapshot: Snapshot, at?: number): Review {
  const result = review({
    pipeline,
    at,
    ...replay(pipeline, observeSnapshot(pipeline, snapshot, Date.now()), snapshot),
  });
  // A snapshot need not tell of the user's own Deployment.
  return { ...result, findings: result.findings.filter(({ code }) => code !== 'TargetMissing') };
}

/** As on an empty Kafka, where a pattern has nothing to match. */
function offline(pipeline: Pipeline, at?: number): Review {
  const result = fromSnapshot(pipeline, { topics: [], groups: [] }, at);
  const patterns = pipeline.spec.topics.flatMap(({ pattern }) => pattern ?? []);
  if (patterns.length === 0) return result;
  const message = `The topics of ${listOf(patterns)} are left out, since only Kafka knows them: add --live, or --snapshot with a file that lists them.`;
  const needsTopics = ({ code }: Finding) => code === 'PatternMatchesNothing' || code === 'GroupOverrideUnused';
  return {
    ...result,
    findings: [...result.findings.filter((f) => !needsTopics(f)), finding('PatternNotResolved', 'warning', message)],
  };
}
