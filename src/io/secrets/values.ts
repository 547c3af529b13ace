import { isUtf8 } from 'node:buffer';
import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';

/** Its message names the field, the Secret and the key, and never shows a value. */
export class CredentialsError extends Error {
  override readonly name = 'CredentialsError';

  constructor(
    readonly reason: 'SecretMissing' | 'SecretInvalid',
    message: string,
  ) {
    super(message);
  }
}

/** One key of one Secret, and the field of the spec that refers to it. */
export interface SecretValue {
  field: string;
  secret: string;
  uid?: string;
  key: string;
  bytes: Buffer;
}

export const invalid = ({ field, secret, key }: SecretValue, problem: string) =>
  new CredentialsError('SecretInvalid', `spec.${field}: key ${key} of Secret ${secret} ${problem}`);

/** Pods get these values as they are, so we cannot tidy one: they would log in with another than we do. */
const FAULTS: [RegExp, string][] = [
  [/^$/, 'is empty'],
  [/[\r\n]$/, 'ends in a line break: store it without one, as with echo -n or --from-literal'],
  [/^\uFEFF/, 'starts with a byte order mark: store it without one'],
  [/\p{Cc}/u, 'holds a control character: store it as one line of UTF-8'],
  [/\$\{/, 'holds "${", which Logstash and Canal would expand: choose another value'],
];
const CANAL_FAULTS: [RegExp, string][] = [
  [/#\{/, 'holds "#{", which Canal would expand: choose another value'],
  [/^ | $/, 'starts or ends with a space, which Canal would drop: choose another value'],
];

export function textOf(value: SecretValue): string {
  if (!isUtf8(value.bytes)) throw invalid(value, 'is not UTF-8 text');
  const text = value.bytes.toString();
  const faults = value.field.startsWith('canal.') ? [...FAULTS, ...CANAL_FAULTS] : FAULTS;
  const fault = faults.find(([pattern]) => pattern.test(text));
  if (fault) throw invalid(value, fault[1]);
  return text;
}

export function certificatesOf(value: SecretValue): X509Certificate[] {
  const blocks = value.bytes.toString().match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g);
  if (!blocks) throw invalid(value, 'holds no PEM certificate: it must have a line -----BEGIN CERTIFICATE-----');
  try {
    return blocks.map((block) => new X509Certificate(block));
  } catch {
    throw invalid(value, 'holds a damaged certificate');
  }
}

export function privateKeyOf(value: SecretValue): KeyObject {
  if (/ENCRYPTED PRIVATE KEY-----|Proc-Type: 4,ENCRYPTED/.test(value.bytes.toString()))
    throw invalid(value, 'is encrypted: store the key without a passphrase');
  try {
    return createPrivateKey(value.bytes);
  } catch {
    throw invalid(value, 'holds no PEM private key');
  }
}
