type Json = Record<string, unknown>;

const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Lists whose items are matched by a key, as `kubectl patch` does. Any other list is replaced. */
const LIST_KEYS = new Map([
  ['containers', 'name'],
  ['initContainers', 'name'],
  ['env', 'name'],
  ['volumes', 'name'],
  ['volumeMounts', 'mountPath'],
  ['ports', 'containerPort'],
]);

/** Lays a user's pod template over ours. A null removes our value. */
export function mergeTemplate<T extends object>(ours: T, theirs: Json = {}): T {
  const merged = new Map<string, unknown>(Object.entries(ours));
  for (const [field, value] of Object.entries(theirs)) {
    if (value === null) merged.delete(field);
    else merged.set(field, mergeField(field, merged.get(field), value));
  }
  return Object.fromEntries(merged) as T;
}

function mergeField(field: string, ours: unknown, theirs: unknown): unknown {
  if (isObject(theirs)) return mergeTemplate(isObject(ours) ? ours : {}, theirs);
  const key = LIST_KEYS.get(field);
  if (!key || !Array.isArray(ours) || !Array.isArray(theirs)) return theirs;
  const items = [...(ours as Json[])];
  for (const item of theirs as Json[]) {
    const index = items.findIndex((candidate) => candidate[key] === item[key]);
    // A variable or a volume has one source, so theirs takes the place of ours.
    const whole = field === 'env' || field === 'volumes';
    if (index < 0) items.push(item);
    else items[index] = whole ? item : mergeTemplate(items[index] ?? {}, item);
  }
  return items;
}
