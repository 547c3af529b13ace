import type { Command } from 'commander';
import type { Review } from '../offline/audit/index.js';
import { outputOption, type SourceOptions, withSourceOptions } from './options.js';
import { dataText, exitBy, findingData } from './output.js';
import { planText } from './plan-text.js';
import { labelOf } from './read-text.js';
import { reviewsOf } from './reviews.js';

const planData = ({ pipeline: { metadata }, plan, steps, findings }: Review) => ({
  name: metadata.name,
  namespace: metadata.namespace,
  groups: plan.groups.map(({ name, groupId, topics, partitions, replicas, threadsPerPod, reason, drainSeconds }) => ({
    ...{ name, groupId, topics, partitions, replicas, threadsPerPod, reason },
    drainSeconds: drainSeconds && Math.round(drainSeconds),
  })),
  topics: plan.topics.map(({ name, group, partitions }) => ({ name, group, partitions })),
  steps: steps.map(({ reason, message }) => ({ reason, message })),
  findings: findings.map(findingData),
});

function sourceOf({ live, snapshot, at }: SourceOptions): string {
  const source = live ? 'the cluster' : snapshot ? labelOf(snapshot) : 'its declared rates, as on an empty Kafka';
  return `from ${source}${at === undefined ? '' : `, at ${new Date(at).toISOString().replace('.000', '')}`}`;
}

export function registerPlan(program: Command): void {
  withSourceOptions(program.command('plan'))
    .description('Show where a pipeline would end up, how and why.')
    .addOption(outputOption(['text', 'json', 'yaml']))
    .action(async (options: SourceOptions & { output: string }) => {
      const reviews = await reviewsOf(options);
      exitBy(reviews.flatMap(({ findings }) => findings));
      process.stdout.write(
        options.output === 'text'
          ? reviews.map((review) => planText(review, sourceOf(options))).join('\n')
          : dataText(options.output, { pipelines: reviews.map(planData) }),
      );
    });
}
