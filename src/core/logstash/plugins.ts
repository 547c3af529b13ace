import { readFileSync } from 'node:fs';

/** The Ruby files that pods load through `path.plugins`, by their path below it. */
export const PLUGIN_PATHS = [
  'logstash/inputs/syncpipeline_kafka.rb',
  'logstash/filters/syncpipeline_id.rb',
  ...[
    ...['bulk', 'claim', 'crash_log', 'decoder', 'delivery', 'elasticsearch', 'hooks'],
    ...['ledger', 'note', 'reader', 'readiness', 'rejects', 'rows'],
  ].map((name) => `syncpipeline/${name}.rb`),
];

export const INPUT_PLUGIN = 'syncpipeline_kafka';
export const ID_PLUGIN = 'syncpipeline_id';
export const PLUGIN_FOLDER = '/etc/syncpipeline/plugins';

/** A ConfigMap's keys cannot hold a slash. */
export const pluginKey = (path: string) => path.slice(path.lastIndexOf('/') + 1);

let files: Record<string, string> | undefined;

/** Their texts, by ConfigMap key. */
export const pluginFiles = () =>
  (files ??= Object.fromEntries(
    PLUGIN_PATHS.map((path) => [pluginKey(path), readFileSync(new URL(`plugins/${path}`, import.meta.url), 'utf8')]),
  ));
