import { type Field, openApiOf } from '../src/api/openapi.js';
import { API, specSchema } from '../src/api/pipeline.js';

/** The way from a CEL value to the objects of one kind below it. */
type Route = { key: string; list: boolean }[];

function* objectsOf(field: Field, route: Route): Generator<{ route: Route; known: string[] }> {
  if (!field.properties) return;
  yield { route, known: Object.keys(field.properties) };
  for (const [key, child] of Object.entries(field.properties))
    yield* objectsOf(child.items ?? child, [...route, { key, list: child.items !== undefined }]);
}

/** CEL that is true when no object at the end of the route has another key than the known ones. */
function allKnown(value: string, [next, ...rest]: Route, known: string): string {
  if (!next) return `${value}.all(k, k in ${known})`;
  const [child, item] = [`${value}['${next.key}']`, `e${rest.length}`];
  const below = next.list ? `${child}.all(${item}, ${allKnown(item, rest, known)})` : allKnown(child, rest, known);
  return `!('${next.key}' in ${value}) || ${below}`;
}

/** CEL for the first key that makes `allKnown` false. */
function firstUnknown(value: string, [next, ...rest]: Route, known: string): string {
  if (!next) return `${value}.filter(k, !(k in ${known}))[0]`;
  const child = `${value}['${next.key}']`;
  return firstUnknown(next.list ? `${child}.filter(e, !(${allKnown('e', rest, known)}))[0]` : child, rest, known);
}

/**
 * Refuses an unknown field at once, whatever the client. The CRD cannot: it keeps such fields so that none is dropped
 * unseen, and its own rules do not see them. Without this policy the operator names them in Stalled.
 */
export function knownFieldsPolicy() {
  const root = { properties: { apiVersion: {}, kind: {}, metadata: {}, spec: openApiOf(specSchema), status: {} } };
  const validations = [...objectsOf(root, [])].map(({ route, known }) => {
    const names = JSON.stringify(known).replaceAll('"', "'");
    const place = route.map(({ key, list }) => `${key}${list ? '[]' : ''}.`).join('');
    const advice = ` is not a known field: use one of ${known.join(', ')}`;
    return {
      expression: allKnown('object', route, names),
      messageExpression: `'${place}' + ${firstUnknown('object', route, names)} + '${advice}'`,
    };
  });
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const metadata = { name: `known-fields.${API.group}` };
  const rule = { apiGroups: [API.group], apiVersions: [API.version], resources: [API.plural] };
  return [
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata,
      spec: {
        // Thousands of topic entries may pass the cost limit, and are then left to the operator.
        failurePolicy: 'Ignore',
        matchConstraints: { resourceRules: [{ ...rule, operations: ['CREATE', 'UPDATE'] }] },
        // A pipeline stored with an unknown field can still be annotated, and deleted in the foreground.
        matchConditions: [
          {
            name: 'edited',
            expression:
              'oldObject == null || object.metadata.generation != oldObject.metadata.generation && !has(object.metadata.deletionTimestamp)',
          },
        ],
        validations,
      },
    },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    },
  ];
}
