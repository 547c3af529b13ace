import type { Command } from 'commander';
import { endState } from '../offline/end-state.js';
import { outputOption, type SourceOptions, withSourceOptions } from './options.js';
import { dataText, exitBy, printable, yamlOf } from './output.js';
import { reviewsOf } from './reviews.js';

export function registerRender(program: Command): void {
  withSourceOptions(program.command('render'))
    .description('Print the Kubernetes objects that a pipeline would end up with.')
    .addOption(outputOption(['yaml', 'json']))
    .action(async (options: SourceOptions & { output: string }) => {
      const reviews = await reviewsOf(options);
      for (const { pipeline, findings } of reviews)
        for (const { severity, code, message } of findings)
          if (severity !== 'info')
            console.error(printable(`${severity}: ${pipeline.metadata.name}: ${code}: ${message}`));
      exitBy(reviews.flatMap(({ findings }) => findings));
      const items = reviews.flatMap(({ pipeline, plan, observation }) => endState(pipeline, plan, observation));
      process.stdout.write(
        options.output === 'json'
          ? dataText('json', { apiVersion: 'v1', kind: 'List', items })
          : items.map(yamlOf).join('---\n'),
      );
    });
}
