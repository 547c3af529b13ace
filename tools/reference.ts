import { type Field, fieldsOf, openApiOf } from '../src/api/openapi.js';
import {
  API,
  API_VERSION,
  LOSSES_SEEN_ANNOTATION,
  REPLICAS_ANNOTATION,
  specSchema,
  SUSPEND_ANNOTATION,
  TAKE_GROUP_ANNOTATION,
} from '../src/api/pipeline.js';
import { statusSchema } from '../src/api/status.js';

const code = (value: unknown) => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;
const cell = (text: string) => text.replace(/[|<*]/g, '\\$&');

function typeOf(field: Field): string {
  if (field.enum) return field.enum.map(code).join(', ');
  if (field.items) return field.items.properties ? 'list' : `list of ${typeOf(field.items)}`;
  if (field.type === 'object') return field.properties ? 'object' : 'map';
  if (field.maximum !== undefined) return `${field.minimum} to ${field.maximum}`;
  const unit = field['x-kubernetes-validations']?.[0]?.message.match(/^must be a (rate|duration|size) /)?.[1];
  return unit ?? field.type ?? 'any';
}

function defaultOf(field: Field, required: boolean): string {
  if (required) return 'required';
  return field.default === undefined || typeof field.default === 'object' ? '' : code(field.default);
}

function table(parent: Field): string {
  const rows = [...fieldsOf(parent)].map(
    ({ name, field, required }) =>
      `| ${code(name)} | ${typeOf(field)} | ${defaultOf(field, required)} | ${cell(field.description ?? '')} |`,
  );
  return ['| Field | Type | Default | Meaning |', '|---|---|---|---|', ...rows].join('\n');
}

function specSections(): string[] {
  const spec = openApiOf(specSchema);
  const entries = Object.entries(spec.properties ?? {});
  const isBlock = ([, field]: [string, Field]) => (field.items ?? field).properties !== undefined;
  return [
    '## spec',
    table({ ...spec, properties: Object.fromEntries(entries.filter((entry) => !isBlock(entry))) }),
    ...entries.filter(isBlock).flatMap(([name, field]) => {
      const notes = [
        field.description,
        spec.required?.includes(name) && 'Required.',
        field.items && `A list of up to ${field.maxItems} entries.`,
      ];
      return [`## spec.${name}`, notes.filter(Boolean).join(' '), table(field.items ?? field)];
    }),
  ];
}

const INTRODUCTION = `# ${API.kind} reference

<!-- Written by \`make generate\` from src/api. -->

${code(API_VERSION)}, kind ${code(API.kind)}, short name \`sp\`, namespaced. [examples/](../examples) has whole manifests, and \`kubectl explain sp.spec\` shows the same descriptions.

| Unit | Examples |
|---|---|
| rate, in records | \`500/s\`, \`10k/s\`, \`1M/min\`, \`2G/d\` |
| duration | \`30s\`, \`5m\`, \`1h30m\`, \`7d\` |
| size, in bytes | \`512Ki\`, \`10Mi\`, \`"1048576"\` |

The API server refuses a wrong unit, a wrong type, a missing field and \`min\` above \`max\`. What it cannot check, such as a pattern or a filter that does not parse, makes the pipeline \`Stalled\`, and nothing changes until it is corrected. An unknown field is never dropped: on Kubernetes 1.30 and later the chart's admission policy refuses it, and without that policy \`Stalled\` names it. \`syncpipeline plan -f FILE\` finds all of these before you apply. A field with no value (\`capacity:\`) counts as absent.`;

const ANNOTATIONS = `## Annotations

| Annotation | Meaning |
|---|---|
| ${code(SUSPEND_ANNOTATION)} | \`"true"\` acts as \`spec.suspend\`, without a change to the spec. |
| ${code(REPLICAS_ANNOTATION)} | Pins the pods of a group; see [sizing](sizing.md). |
| ${code(LOSSES_SEEN_ANNOTATION)} | A time. Acknowledges the [losses](delivery.md#losses) up to it. |
| ${code(TAKE_GROUP_ANNOTATION)} | The \`namespace/name\` of a deleted SyncPipeline, whose offsets this one may go on from. |`;

/** docs/reference.md */
export function referencePage(): string {
  const status = ['## status', 'Written by the operator.', table(openApiOf(statusSchema))];
  return [INTRODUCTION, ...specSections(), ANNOTATIONS, ...status].join('\n\n') + '\n';
}
