import type { Command } from 'commander';
import { parsePipeline } from '../api/parse.js';
import { gravestFirst } from '../offline/audit/index.js';
import { type Finding, finding, plural } from '../core/model/findings.js';
import { type Audited, auditMarkdown, auditTable } from './audit-text.js';
import type { Cluster, Stored } from './live.js';
import { type LiveOptions, outputOption, withLiveOptions } from './options.js';
import { dataText, exitBy, findingData } from './output.js';

/** What only a running operator can see, since it reads the pods and has watched for longer. */
function reported({ status }: Stored, known: Finding[]): Finding[] {
  const { stage = 'None', message } = status?.bottleneck ?? {};
  return [
    ...((status?.findings ?? []) as Finding[]).filter(({ code }) => !known.some((other) => other.code === code)),
    ...(stage === 'None' || stage === 'Unknown' ? [] : [finding('Bottleneck', 'warning', `${stage}: ${message}`)]),
  ];
}

/** Never rejects: one pipeline that cannot be read must not cost the others their audit. */
async function findingsOf(cluster: Cluster, object: Stored): Promise<Finding[]> {
  const parsed = parsePipeline(object);
  if ('issues' in parsed)
    return parsed.issues.map(({ field, message }) => finding('InvalidSpec', 'error', `${field}: ${message}`));
  try {
    const { findings, steps } = (await cluster.read(parsed.pipeline)).review;
    const pending = `${plural(steps.length, 'step')} not taken, which plan --live lists; the first: ${steps[0]?.message}.`;
    return [
      ...findings,
      ...reported(object, findings),
      ...(await cluster.leftovers(parsed.pipeline)),
      ...(steps.length > 0 ? [finding('StepsPending', 'warning', pending)] : []),
    ];
  } catch (error) {
    return [
      finding('NotAudited', 'error', `It could not be read: ${(error as Error).message}`),
      ...reported(object, []),
    ];
  }
}

async function audit(options: LiveOptions): Promise<Audited[]> {
  const cluster = await (await import('./live.js')).Cluster.connect(options, 'required');
  try {
    const objects = cluster.stored.filter(
      ({ metadata }) => metadata.namespace === (options.namespace ?? metadata.namespace),
    );
    return await Promise.all(
      objects.map(async (object) => ({
        name: object.metadata.name,
        namespace: object.metadata.namespace,
        findings: gravestFirst(await findingsOf(cluster, object)).map(findingData),
      })),
    );
  } finally {
    cluster.close();
  }
}

export function registerAudit(program: Command): void {
  withLiveOptions(program.command('audit'), 'audit only this namespace (default: all)')
    .description('Check every pipeline in the cluster against its live settings; changes nothing.')
    .addOption(outputOption(['table', 'json', 'yaml', 'markdown']))
    .action(async ({ output, ...options }: LiveOptions & { output: string }) => {
      const pipelines = await audit(options);
      exitBy(pipelines.flatMap(({ findings }) => findings));
      if (output === 'table') process.stdout.write(auditTable(pipelines));
      else if (output === 'markdown') process.stdout.write(auditMarkdown(pipelines, new Date()));
      else process.stdout.write(dataText(output, { pipelines }));
    });
}
