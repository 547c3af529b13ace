import type { Spec } from '../../api/pipeline.js';
import { CredentialsError, type SecretValue } from './values.js';

export type ReadSecret = (name: string) => Promise<{ uid?: string; data: Record<string, Buffer> } | undefined>;

interface Reference {
  field: string;
  name: string;
  key?: string;
  certificateKey?: string;
}

export const CLIENT = 'kafka.tls.clientSecretRef';
export const CLIENT_CERTIFICATE = `${CLIENT}.certificateKey`;

/** Their keys are the user's own, and may end in anything. */
const FREE_FORM = new Set(['podTemplate', 'settings', 'config']);

/** Every field whose name ends in SecretRef, so that a new one is checked and rolls pods without more code. */
export function referencesOf(node: unknown, path = ''): Reference[] {
  if (typeof node !== 'object' || node === null) return [];
  return Object.entries(node).flatMap(([name, value]: [string, unknown]) => {
    if (FREE_FORM.has(name) || value === undefined) return [];
    const field = path + name;
    return name.endsWith('SecretRef') ? [{ ...(value as Reference), field }] : referencesOf(value, `${field}.`);
  });
}

const references = new WeakMap<Spec, Reference[]>();

/** The referenced values by field. Each Secret is read once, so that a certificate and its key are of one version. */
export async function readValues(spec: Spec, readSecret: ReadSecret): Promise<Map<string, SecretValue>> {
  const wanted = references.get(spec) ?? referencesOf(spec);
  references.set(spec, wanted);
  const names = [...new Set(wanted.map(({ name }) => name))];
  const secrets = new Map(await Promise.all(names.map(async (name) => [name, await readSecret(name)] as const)));

  const values = new Map<string, SecretValue>();
  for (const { field, name, key, certificateKey } of wanted) {
    const missing = (problem: string) =>
      new CredentialsError('SecretMissing', `spec.${field}: Secret ${name} ${problem}`);
    const secret = secrets.get(name);
    if (!secret) throw missing("does not exist: create it in the pipeline's namespace");
    const take = (as: string, keys: string[]) => {
      const found = keys.find((candidate) => Object.hasOwn(secret.data, candidate));
      if (!found) throw missing(`has no key ${keys.join(' or ')}: add it, or name another key`);
      values.set(as, { field, secret: name, uid: secret.uid, key: found, bytes: secret.data[found]! });
    };
    // As cert-manager and Strimzi name them.
    if (field === CLIENT) take(CLIENT_CERTIFICATE, certificateKey ? [certificateKey] : ['tls.crt', 'user.crt']);
    take(field, key ? [key] : ['tls.key', 'user.key']);
  }
  return values;
}
