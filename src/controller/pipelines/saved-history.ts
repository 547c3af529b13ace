import type { Pipeline } from '../../api/pipeline.js';
import { type History, loadHistory, saveHistory } from '../../core/sizing/measure/index.js';
import { childMetadata } from '../../core/model/metadata.js';
import { HISTORY_KEY, historyName, readHistory } from '../../io/history.js';
import type { Kube } from '../../io/kube/index.js';
import type { Watches } from './watches.js';

/** What is slow to learn again, in one ConfigMap. */
export class SavedHistory {
  #text?: string;

  constructor(private readonly services: { kube: Kube; watches: Watches }) {}

  async load(pipeline: Pipeline): Promise<History> {
    if (this.#exists(pipeline)) this.#text = await readHistory(this.services.kube, pipeline);
    return loadHistory(this.#text);
  }

  async save(pipeline: Pipeline, history: History): Promise<void> {
    const { kube, watches } = this.services;
    const text = saveHistory(history);
    if (text === this.#text && (text === undefined || this.#exists(pipeline))) return;
    const metadata = childMetadata(pipeline, historyName(pipeline), 'history');
    // Emptied when nothing is left to keep, or a restart would bring back the rates from before a past peak.
    const data = text === undefined ? {} : { [HISTORY_KEY]: text };
    watches.note(await kube.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data }));
    this.#text = text;
  }

  #exists(pipeline: Pipeline): boolean {
    const name = historyName(pipeline);
    return this.services.watches.children(pipeline, ['ConfigMap']).some(({ child }) => child?.name === name);
  }
}
