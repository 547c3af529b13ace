import type { Pipeline } from '../api/pipeline.js';
import { emptyHistory, type History, loadHistory, saveHistory } from '../core/measure/index.js';
import { childName } from '../core/names.js';
import { childMetadata } from '../core/render/meta.js';
import type { Kube } from '../io/kube/index.js';
import type { Watches } from './watches.js';

const KEY = 'history.json';
const nameOf = ({ metadata }: Pipeline) => childName(metadata.name, 'learned', KEY);

/** What is slow to learn again, in one ConfigMap. */
export class SavedHistory {
  #text?: string;

  constructor(private readonly tools: { kube: Kube; watches: Watches }) {}

  async load(pipeline: Pipeline): Promise<History> {
    if (!this.#exists(pipeline)) return emptyHistory();
    const { namespace } = pipeline.metadata;
    const saved = await this.tools.kube.get<{ data?: Record<string, string> }>(
      'ConfigMap',
      namespace,
      nameOf(pipeline),
    );
    this.#text = saved?.data?.[KEY];
    return this.#text === undefined ? emptyHistory() : loadHistory(this.#text);
  }

  async save(pipeline: Pipeline, history: History): Promise<void> {
    const { kube, watches } = this.tools;
    const text = saveHistory(history);
    if (text === undefined || (text === this.#text && this.#exists(pipeline))) return;
    const metadata = childMetadata(pipeline, nameOf(pipeline), 'history');
    watches.note(await kube.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { [KEY]: text } }));
    this.#text = text;
  }

  #exists(pipeline: Pipeline): boolean {
    const name = nameOf(pipeline);
    return this.tools.watches.children(pipeline, ['ConfigMap']).some(({ child }) => child?.name === name);
  }
}
