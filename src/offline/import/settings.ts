import { isAlias, isMap, isScalar, isSeq, type Node, parseAllDocuments } from 'yaml';
import { refusedSetting } from '../../api/logstash-settings.js';
import { finding } from '../../core/model/findings.js';
import type { Context } from './context.js';
import { ImportError, type Setting, Source } from './source.js';

const CARRIED =
  /^(pipeline\.(workers|batch\.(size|delay)|ordered|ecs_compatibility|buffer\.type)|log\.(level|format))$/;
const REMOVED = /^(pipeline\.(output\.workers|java_execution)|http\.(host|port|enabled))$/;
/** Settings that say where the pipeline is, and so have done their work. */
const LOCATING = /^(pipeline\.id|path\.config|config\.string)$/;

/** Above this, the events in memory strain the default heap. */
const MANY_EVENTS = 20_000;
const DEFAULT_BATCH = 125;

export interface SettingsFile {
  /** A logstash.yml has one map of settings; a pipelines.yml has a list of them. */
  isList: boolean;
  entries: Map<string, Setting>[];
}

/** Nested keys are joined with dots, as Logstash does. */
export function readSettingsFile(source: Source): SettingsFile {
  const documents = parseAllDocuments(source.text, { prettyErrors: false, uniqueKeys: false, merge: false });
  const [error] = documents.flatMap((document) => document.errors);
  // Some of the library's messages go on to quote the text, which may be a password.
  if (error) throw new ImportError(`not valid YAML: ${error.message.split(/: |"/)[0]}`, source.exactlyAt(error.pos[0]));
  const [document, second] = documents.filter(
    ({ contents }) => contents && !(isScalar(contents) && contents.value === null),
  );
  if (!document) return { isList: false, entries: [] };
  if (second) throw new ImportError('expected one YAML document, found a second', source.at(second.range[0]));

  const flatten = (node: unknown, prefix: string, into: Map<string, Setting>) => {
    if (!isMap(node)) {
      const place = source.exactlyAt((node as Node).range?.[0] ?? 0);
      throw new ImportError('expected settings such as pipeline.workers: 2', place);
    }
    for (const { key, value } of node.items) {
      const name = prefix + String(key);
      if (isMap(value)) flatten(value, `${name}.`, into);
      else {
        const target = isAlias(value) ? value.resolve(document) : value;
        const text = isScalar(target) ? String(target.value ?? '') : '';
        into.set(name, { value: text, place: source.at((key as Node | null)?.range?.[0] ?? 0) });
      }
    }
    return into;
  };
  const { contents } = document;
  const maps = isSeq(contents) ? contents.items : [contents];
  return { isList: isSeq(contents), entries: maps.map((map) => flatten(map, '', new Map())) };
}

/** The pipeline text that `config.string` holds. */
export function inlineSource({ value, place }: Setting): Source {
  return new Source(place.file, value, value.includes('\n') ? place.line : place.line - 1);
}

/** The settings that come along, with their variables expanded. The others are reported. */
export function carrySettings(given: Map<string, Setting>, context: Context): Map<string, Setting> {
  const { report } = context;
  const carried = new Map<string, Setting>();
  for (const [key, { value, place }] of given) {
    if (LOCATING.test(key)) continue;
    if (REMOVED.test(key)) {
      const message = `${key} was removed from Logstash, which does not start with it. It is left out.`;
      report.add(place, finding('RemovedSetting', 'warning', message));
    } else if (CARRIED.test(key) && value !== '') {
      carried.set(key, { value: context.expand(value, place), place });
    } else {
      const why = refusedSetting(key) ?? 'add it to logstash.settings if the new pods need it';
      const matters = /^(queue\.type|dead_letter_queue\.enable)$/.test(key) && !/^(memory|false)$/.test(value);
      report.notCarried(place, key, why, matters ? 'warning' : 'info');
    }
  }
  reviewBatch(carried, context);
  return carried;
}

function reviewBatch(settings: Map<string, Setting>, { report }: Context): void {
  const [workers, batch] = [settings.get('pipeline.workers'), settings.get('pipeline.batch.size')];
  // Logstash starts a worker for each core, and few hosts have fewer than four.
  const [count, size] = [Number(workers?.value ?? 4), Number(batch?.value ?? DEFAULT_BATCH)];
  const held = 2 * count * size;
  if (!(held > MANY_EVENTS)) return;
  const message =
    `${workers ? '' : 'With 4 cores, '}${count} workers with batches of ${size} hold up to ${held.toLocaleString('en')} ` +
    'events in memory, which strain a 1g heap: lower pipeline.batch.size in logstash.settings.';
  report.add((batch ?? workers)!.place, finding('LargeBatches', 'warning', message));
}

/** Numbers and booleans as YAML has them. */
export const plainValue = (text: string) =>
  /^\d{1,15}$/.test(text) ? Number(text) : /^(true|false)$/.test(text) ? text === 'true' : text;
