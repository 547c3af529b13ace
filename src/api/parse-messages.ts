import { distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { type Field, fieldsOf } from './openapi.js';

const either = (words: readonly unknown[]) =>
  words.length > 1 ? `${words.slice(0, -1).join(', ')} or ${String(words.at(-1))}` : String(words[0]);

/** A right value for a field, to follow "must be". */
function expected(field: Field): string {
  if (field.enum) return either(field.enum);
  const meaning = field.description ? ` (${field.description.replace(/\.$/, '')})` : '';
  switch (field.type) {
    case 'boolean':
      return 'true or false';
    case 'integer':
    case 'number':
      return `a whole number from ${field.minimum ?? 0}${field.maximum ? ` to ${field.maximum}` : ''}`;
    case 'array':
      return `a list, each entry ${expected(field.items ?? {})}`;
    case 'object': {
      const keys = field.required?.join(' and ') ?? (field.properties && either(Object.keys(field.properties)));
      return keys ? `a map with ${keys}` : 'a map of names to values';
    }
    case 'string': {
      const rule = field['x-kubernetes-validations']?.find(({ message }) => message.startsWith('must be '));
      return rule ? rule.message.slice('must be '.length) : `a string${meaning}`;
    }
    default:
      return 'a string, a number, true or false';
  }
}

/**
 * Words for a fault that the schema has none for. They never repeat the value, which may be a secret in the wrong
 * place and would end up in status.
 */
export function messageOf(issue: z.core.$ZodRawIssue, field: Field = {}): string {
  if (issue.code === 'invalid_key') return issue.issues[0]?.message ?? 'is not a valid key';
  if (issue.code === 'too_big' && issue.origin === 'string') return `must have at most ${issue.maximum} characters`;
  if (issue.code === 'too_big' && issue.origin === 'array') return `must have at most ${issue.maximum} entries`;
  if (issue.code === 'too_small' && ['string', 'array'].includes(issue.origin))
    return `is empty, and must be ${expected(field)}`;
  if (issue.input === undefined) return `is missing, and must be ${expected(field)}`;
  const unquoted = field.type === 'string' && !field.enum && ['number', 'boolean'].includes(typeof issue.input);
  return `must be ${expected(field)}${unquoted ? ': put the value in quotes' : ''}`;
}

/** The known word that was most likely meant, if any is near. */
export function nearest(word: string, known: string[]): string | undefined {
  const plain = (text: string) => text.slice(0, 64).toLowerCase().replace(/[-_.]/g, '');
  const typed = plain(word);
  const [best] = known.map((name) => ({ name, by: distance(typed, plain(name)) })).sort((a, b) => a.by - b.by);
  if (best && best.by <= Math.max(typed.length / 3, typed.length > 3 ? 2 : 1)) return best.name;
  return typed.length > 3 ? known.find((name) => plain(name).includes(typed)) : undefined;
}

export function unknownFieldMessage(key: string, parent: Field | undefined, root: Field): string {
  const known = Object.keys(parent?.properties ?? {});
  const near = nearest(key, known);
  const elsewhere = [...fieldsOf(root)].map(({ name }) => name).filter((name) => name.endsWith(`.${key}`));
  const guesses = [...elsewhere.slice(0, 2), ...(near ? [near] : [])];
  return `is not a known field: ${guesses.length > 0 ? `did you mean ${either(guesses)}?` : `use ${either(known)}`}`;
}
