import { Properties } from 'properties-file/parser';
import type { Context } from './context.js';
import { isSecretName } from './redact.js';
import { ImportError, type Place, type Setting, type Source } from './source.js';

/** Keys of Canal 1.1.4 and older, by the name that they have had since. */
const RENAMED = new Map([
  ['canal.mq.servers', 'kafka.bootstrap.servers'],
  ['canal.mq.maxRequestSize', 'kafka.max.request.size'],
  ['canal.mq.bufferMemory', 'kafka.buffer.memory'],
  ['canal.mq.acks', 'kafka.acks'],
  ['canal.mq.retries', 'kafka.retries'],
  ['canal.mq.batchSize', 'kafka.batch.size'],
  ['canal.mq.lingerMs', 'kafka.linger.ms'],
  ['canal.mq.compressionType', 'kafka.compression.type'],
]);

type Entry = Setting & { key: string; used: boolean };

/** One Canal destination: its instance.properties over the server's canal.properties. */
export class Destination {
  constructor(
    readonly name: string,
    readonly server: Map<string, Entry> | undefined,
    readonly instance: Map<string, Entry> | undefined,
  ) {}

  private entry(key: string): Entry | undefined {
    return this.instance?.get(key) ?? this.server?.get(key);
  }

  /** Canal takes an empty value as none. */
  peek(key: string): string | undefined {
    return this.entry(key)?.value || undefined;
  }

  /** Like `peek`, for a value that comes along or has been reported. */
  take(key: string): string | undefined {
    const entry = this.entry(key);
    if (entry) entry.used = true;
    return this.peek(key);
  }

  /** Where the key stands, or else the top of the file that it belongs in. */
  place(key: string): Place {
    const [first, second] = /\.(master|filter\.regex|mq\.topic)/.test(key)
      ? [this.instance, this.server]
      : [this.server, this.instance];
    return this.entry(key)?.place ?? { file: [...(first ?? second)!.values()][0]!.place.file, line: 1 };
  }

  unused(): Entry[] {
    return [...(this.server?.values() ?? []), ...(this.instance?.values() ?? [])].filter(
      ({ used, value }) => !used && value,
    );
  }
}

function readProperties(source: Source, { secrets }: Context): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  let nodes;
  try {
    nodes = new Properties(source.text).nodes;
  } catch {
    const place = source.at(Math.max(0, source.text.search(/\\u(?![0-9a-fA-F]{4})/)));
    throw new ImportError('expected four hex digits after \\u: double the backslash.', place);
  }
  for (const node of nodes) {
    if (node.type !== 'property') continue;
    const place = { file: source.path, line: node.startingLineNumber };
    const value = node.value.trim();
    if (isSecretName(node.key)) secrets.remember(value);
    const key = RENAMED.get(node.key) ?? node.key;
    entries.set(key, { key, value, place, used: false });
  }
  return entries;
}

export function readDestinations(sources: Source[], context: Context): Destination[] {
  let server: Map<string, Entry> | undefined;
  const instances = new Map<string, Map<string, Entry>>();
  for (const source of sources) {
    const entries = readProperties(source, context);
    if (![...entries.keys()].some((key) => /^(canal|kafka)\./.test(key))) {
      context.report.notCarried(source.at(0), 'This file', 'it holds no setting of Canal', 'info');
    } else if (
      entries.has('canal.serverMode') ||
      entries.has('canal.destinations') ||
      /(^|\/)canal\.properties$/i.test(source.path)
    ) {
      if (server) throw new ImportError('this is a second canal.properties: import one Canal at a time.', source.at(0));
      server = entries;
    } else instances.set(source.path, entries);
  }
  const listed =
    server
      ?.get('canal.destinations')
      ?.value.split(',')
      .map((name) => name.trim()) ?? [];
  if (instances.size === 0) return server ? [new Destination(listed[0] || 'example', server, undefined)] : [];
  return [...instances].map(([path, entries]) => {
    // The folder names the destination, but a copy may lie anywhere.
    const folder = path.split('/').at(-2);
    return new Destination(
      (instances.size === 1 && listed.length === 1 ? listed[0] : folder) || 'example',
      server,
      entries,
    );
  });
}
