#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { EXIT, InputError } from './errors.js';

/** Loaded on demand: the Kafka and Kubernetes clients take longer to load than an offline plan takes to run. */
const COMMANDS = new Map<string, () => Promise<(program: Command) => unknown>>([
  ['plan', async () => (await import('./plan.js')).registerPlan],
  ['render', async () => (await import('./render.js')).registerRender],
  ['import', async () => (await import('./import.js')).registerImport],
  ['audit', async () => (await import('./audit.js')).registerAudit],
  ['rejected', async () => (await import('./rejected.js')).registerRejected],
  ['run', async () => (await import('./run.js')).registerRun],
]);

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string;
};
const program = new Command('syncpipeline')
  .description('Sizes Kafka topics and Logstash together, and indexes every record once.')
  .version(version)
  .exitOverride();

try {
  const named = COMMANDS.get(process.argv[2] ?? '');
  for (const load of named ? [named] : COMMANDS.values()) (await load())(program);
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    // Commander has printed the message, or the help that was asked for.
    process.exitCode = error.exitCode === 0 ? 0 : EXIT.badInput;
  } else {
    console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
    process.exitCode = error instanceof InputError ? EXIT.badInput : EXIT.failure;
  }
}
