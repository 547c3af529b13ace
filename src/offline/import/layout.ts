import { RE2JS } from 're2js';
import { inlineSource, readSettingsFile } from './settings.js';
import { ImportError, type Report, type Setting, Source } from './source.js';

/** What Logstash runs as one pipeline: its files, joined, and its settings. */
export interface LogstashPipeline {
  id?: string;
  sources: Source[];
  settings: Map<string, Setting>;
}

export const MAX_PIPELINES = 100;

export const roleOf = (path: string) =>
  /\.ya?ml$/i.test(path) ? 'settings' : /\.properties$/i.test(path) ? 'canal' : 'config';

/** Each path.config of a settings file, up to the last folder before a wildcard. */
export function configPathsOf(path: string, text: string): string[] {
  const { entries } = readSettingsFile(new Source(path, text));
  const globs = entries.slice(0, MAX_PIPELINES).map((entry) => entry.get('path.config')?.value.slice(0, 1000) ?? '');
  return globs.map((glob) => glob.replace(/[^/]*[*?{[].*/s, '')).filter((folder) => /[^/]/.test(folder));
}

/** Sorts the files into pipelines. Without a pipelines.yml they are one, as the files of a conf.d folder are. */
export function layOut(sources: Source[], report: Report): LogstashPipeline[] {
  const files = sources.filter(({ path }) => roleOf(path) === 'settings').map(readSettingsFile);
  const shared = new Map<string, Setting>();
  for (const [key, setting] of files.flatMap(({ isList, entries }) => (isList ? [] : [...(entries[0] ?? [])]))) {
    const earlier = shared.get(key);
    if (earlier) report.notCarried(earlier.place, key, `${setting.place.file} sets it again`);
    shared.set(key, setting);
  }
  const listed = files.flatMap(({ isList, entries }) => (isList ? entries : []));
  if (listed.length > MAX_PIPELINES) {
    throw new ImportError(
      `${listed.length} pipelines are more than the limit of ${MAX_PIPELINES}: import them in parts.`,
    );
  }
  const configs = sources.filter(({ path }) => roleOf(path) === 'config').sort((a, b) => (a.path < b.path ? -1 : 1));
  if (listed.length === 0) {
    const inline = shared.get('config.string');
    return [{ sources: inline ? [inlineSource(inline), ...configs] : configs, settings: shared }];
  }

  const pipelines = listed.map((own) => {
    const settings = new Map([...shared, ...own]);
    const [inline, path] = [own.get('config.string'), settings.get('path.config')];
    const found = inline ? [inlineSource(inline)] : path ? filesAt(path.value, configs, listed.length === 1) : [];
    const id = own.get('pipeline.id')?.value;
    const place = (path ?? [...own.values()][0])?.place;
    if (found.length === 0 && place) {
      report.notCarried(place, `Pipeline ${id}`, 'none of the files given matches its path.config');
    }
    return { id, sources: found, settings };
  });
  const used = new Set(pipelines.flatMap((pipeline) => pipeline.sources));
  for (const { path } of configs.filter((config) => !used.has(config))) {
    report.notCarried({ file: path, line: 1 }, 'This file', 'no path.config in pipelines.yml matches it');
  }
  return pipelines.filter((pipeline) => pipeline.sources.length > 0);
}

/**
 * The files that a path.config means. It is a path on the Logstash host and these are copies, so the longest end of
 * it that matches counts. A bare `*.conf` would match another pipeline's files, and counts only for a lone pipeline.
 */
function filesAt(glob: string, files: Source[], alone: boolean): Source[] {
  const parts = glob
    .slice(0, 1000)
    .split(/[/\\](?![^{]*\})/)
    .filter((part) => part !== '' && part !== '.');
  for (let from = 0; from < parts.length; from++) {
    const end = parts.slice(from).join('/');
    if (!alone && /^[*/]+(\.\w+)?$/.test(end)) break;
    const pattern = RE2JS.compile(`(.*/)?${globToPattern(end)}(/[^/]+)?`);
    const found = files.filter(({ path }) => pattern.matches(path));
    if (found.length > 0) return found;
  }
  return alone && !/[*?{.]/.test(parts.at(-1)?.replace(/\.d$/, '') ?? '') ? files : [];
}

function globToPattern(glob: string): string {
  const wildcards: Record<string, string> = { '**/': '(.*/)?', '*': '[^/]*', '?': '[^/]' };
  return glob.replace(/\{([^{}]*)\}|\[(?:\w-\w|\w)+\]|\*\*\/|[^]/gu, (token, choices?: string) => {
    if (choices !== undefined) return `(${choices.split(',').map(globToPattern).join('|')})`;
    if (token.length > 2 && token.startsWith('[')) return '[^/]';
    return wildcards[token] ?? RE2JS.quote(token);
  });
}
