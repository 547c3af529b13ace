import { isMap, parsePipeline } from '../api/parse.js';
import { nearest } from '../api/parse-messages.js';
import { API, API_VERSION, type Pipeline } from '../api/pipeline.js';
import { listOf } from '../core/model/findings.js';
import { InputError } from './errors.js';
import { labelOf } from './read-text.js';
import { readYaml, refusalOf, type YamlDocument } from './read-yaml.js';

const fieldOf = ({ value }: YamlDocument, key: string) =>
  isMap(value) && typeof value[key] === 'string' ? value[key] : '';

/** The items of a List, as `kubectl get -o yaml` prints one; any other document as it is. */
function objectsOf(document: YamlDocument): YamlDocument[] {
  const items = isMap(document.value) && fieldOf(document, 'kind').endsWith('List') && document.value.items;
  if (!Array.isArray(items)) return [document];
  return items.map((value: unknown, i) => ({ value, locate: (path) => document.locate(['items', i, ...path]) }));
}

/** Either of the two fields marks it as ours, so that a slip in the other is named instead of passed over. */
const isMeantForUs = (object: YamlDocument) =>
  fieldOf(object, 'apiVersion').toLowerCase().startsWith(API.group) ||
  (fieldOf(object, 'kind').length >= API.kind.length - 2 && nearest(fieldOf(object, 'kind'), [API.kind]) !== undefined);

function inNamespace(object: unknown, namespace: string | undefined): unknown {
  if (!isMap(object) || !isMap(object.metadata)) return object;
  return { ...object, metadata: { ...object.metadata, namespace: object.metadata.namespace || namespace } };
}

/** Every SyncPipeline in these files. Other kinds are passed over, and `namespace` stands in where none is given. */
export async function readPipelines(files: string[], namespace?: string): Promise<Pipeline[]> {
  const objects = (await Promise.all(files.map(readYaml))).flat().flatMap(objectsOf);
  const pipelines = new Map<string, Pipeline>();
  for (const object of objects.filter(isMeantForUs)) {
    const result = parsePipeline(inNamespace(object.value, namespace));
    if ('issues' in result) throw refusalOf(object, result.issues);
    const key = `${result.pipeline.metadata.namespace}/${result.pipeline.metadata.name}`;
    if (pipelines.has(key))
      throw new InputError(`${object.locate(['metadata', 'name'])}: ${key} is given twice: keep one`);
    pipelines.set(key, result.pipeline);
  }
  if (pipelines.size > 0) return [...pipelines.values()];
  const kinds = [...new Set(objects.map((object) => fieldOf(object, 'kind')).filter(Boolean))];
  throw new InputError(
    `${files.map(labelOf).join(', ')}: holds no object with apiVersion: ${API_VERSION} and kind: ${API.kind}` +
      (kinds.length > 0 ? `, only ${listOf(kinds)}` : ''),
  );
}
