import type { z } from 'zod';
import { childOf, type Field, openApiOf, type Path } from './openapi.js';
import { messageOf, unknownFieldMessage } from './parse-messages.js';
import { type Pipeline, pipelineSchema } from './pipeline.js';

export interface Issue {
  path: Path;
  /** The path as a person writes it: spec.topics[0].rate. */
  field: string;
  /** What is wrong, and a right value. */
  message: string;
}

/** More would bury the first, and each unknown field costs a search. */
const MOST_ISSUES = 50;

const fieldName = (path: Path) =>
  path.map((key, i) => (typeof key === 'number' ? `[${key}]` : `${i > 0 ? '.' : ''}${key.slice(0, 100)}`)).join('');

export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Like the API server, takes a known field with no value (`capacity:`) as absent, and leaves free-form maps alone. */
function withoutNulls(value: unknown, field: Field | undefined): unknown {
  if (Array.isArray(value) && field?.items) return value.map((item) => withoutNulls(item, field.items));
  if (!isMap(value) || !field) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key, item]) => item !== null || !childOf(field, key))
      .map(([key, item]) => [key, withoutNulls(item, childOf(field, key))]),
  );
}

/** A parser for one schema, whose every complaint names the field and a right value. */
export function parserOf<T>(schema: z.ZodType<T>): (input: unknown) => { value: T } | { issues: Issue[] } {
  let described: Field | undefined;
  return (input) => {
    const root = (described ??= openApiOf(schema));
    const fieldAt = (path: PropertyKey[] = []) => (path as Path).reduce<Field | undefined>(childOf, root);
    const result = schema.safeParse(withoutNulls(input, root), {
      error: (issue) => messageOf(issue, fieldAt(issue.path)),
    });
    if (result.success) return { value: result.data };

    // An unknown field goes first, as it is often the cause of a missing one.
    const unknown = result.error.issues
      .flatMap((issue) => (issue.code === 'unrecognized_keys' ? issue.keys.map((key) => ({ key, ...issue })) : []))
      .slice(0, MOST_ISSUES)
      .map(({ key, path }) => ({ path: [...path, key], message: unknownFieldMessage(key, fieldAt(path), root) }));
    const all = [...unknown, ...result.error.issues.filter(({ code }) => code !== 'unrecognized_keys')];
    const issues = new Map<string, Issue>();
    for (const { path, message } of all.slice(0, MOST_ISSUES)) {
      const field = fieldName(path as Path);
      if (!issues.has(field)) issues.set(field, { path: path as Path, field, message });
    }
    return { issues: [...issues.values()] };
  };
}

const parse = parserOf(pipelineSchema);

/** Checks a SyncPipeline from a file or from the API server, and fills in its defaults. */
export function parsePipeline(object: unknown): { pipeline: Pipeline } | { issues: Issue[] } {
  const result = parse(object);
  if ('issues' in result) return result;
  const { apiVersion, kind, metadata, spec } = result.value;
  return { pipeline: { apiVersion, kind, metadata, spec } };
}
