import { z } from 'zod';

/** A node of an OpenAPI schema, as far as we read it. */
export interface Field {
  type?: 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean';
  description?: string;
  properties?: Record<string, Field>;
  required?: string[];
  additionalProperties?: Field;
  items?: Field;
  enum?: string[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  maxItems?: number;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-validations'?: { rule: string; message: string }[];
}

export type Path = (string | number)[];

/** The API server's refusal for `pattern` only quotes the expression; a CEL rule can name a right value. */
function patternRules(schema: z.core.$ZodType) {
  return (schema._zod.def.checks ?? []).flatMap((check) => {
    const { pattern, error } = check._zod.def as { pattern?: RegExp; error?: (issue: object) => unknown };
    return pattern && error ? [{ rule: `self.matches(r'${pattern.source}')`, message: String(error({})) }] : [];
  });
}

/** Kubernetes takes only structural schemas: one type for each node, and `properties` or `additionalProperties`. */
function makeStructural(schema: z.core.$ZodType, node: Field & Record<string, unknown>, path: Path): void {
  // A map may have any number of entries, so a rule on its values would pass the API server's cost limit.
  const rules = path.includes('additionalProperties') ? [] : patternRules(schema);
  if (rules.length > 0) node['x-kubernetes-validations'] = [...rules, ...(node['x-kubernetes-validations'] ?? [])];
  if (node['x-kubernetes-validations']) {
    delete node.pattern;
    delete node.allOf;
  }
  if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;

  // A strict object keeps its unknown fields. Pruned, a mistyped `mod: Observe` would run as Apply without a word.
  const strict = (node.additionalProperties as unknown) === false;
  const freeForm = schema instanceof z.ZodRecord && schema.valueType instanceof z.ZodUnknown;
  if (strict || freeForm || node.anyOf) {
    node['x-kubernetes-preserve-unknown-fields'] = true;
    delete node.additionalProperties;
    delete node.anyOf;
  }
}

/** What a schema accepts, in the form that a CustomResourceDefinition needs. */
export const openApiOf = (schema: z.ZodType) =>
  z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    io: 'input',
    override: ({ zodSchema, jsonSchema, path }) =>
      makeStructural(zodSchema, jsonSchema as Record<string, unknown>, path),
  }) as Field;

export function childOf(field: Field | undefined, key: string | number): Field | undefined {
  if (typeof key === 'number') return field?.items;
  return field?.properties && Object.hasOwn(field.properties, key)
    ? field.properties[key]
    : field?.additionalProperties;
}

/** Every field below this one, parents first, with `[]` after the name of a list. */
export function* fieldsOf(parent: Field, prefix = ''): Generator<{ name: string; field: Field; required: boolean }> {
  for (const [key, field] of Object.entries(parent.properties ?? {})) {
    yield { name: prefix + key, field, required: parent.required?.includes(key) ?? false };
    yield* field.items ? fieldsOf(field.items, `${prefix}${key}[].`) : fieldsOf(field, `${prefix}${key}.`);
  }
}
