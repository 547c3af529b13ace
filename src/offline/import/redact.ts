import type { Config, Leaf } from './config.js';
import { type Context, VARIABLE } from './context.js';

const WORDS = 'password|passwd|passphrase|pwd|secret|token|api[_-]?key|(?:access|secret|private|shared)[_-]?key';
const SECRET_NAME = new RegExp(
  `(${WORDS}|(^|[_-])(pass|auth)|authorization|cookie|credentials?|jaas_config|access_key_id|(service|routing|license|account)_key|connections?|dsn)\\]?$`,
  'i',
);
/** Plugins whose plain `key` option is a secret. */
const KEYED = new Set(['fingerprint', 'anonymize', 'cipher', 'hashid', 'loggly']);
/** Options whose keys and values are field names or patterns, such as `rename => { "password" => "pw" }`. */
const ABOUT_FIELDS = /^(rename|copy|convert|match|mapping|fields|gsub|split|join|merge|pattern_definitions)$/;

/** A credential inside longer text: what leads up to it, then the credential. Bounded, so that time stays linear. */
const IN_URL = /(:\/\/[^\s/:@"']{0,200}:)([^\s/"']{1,300})(?=@)/g;
const EMBEDDED = [
  IN_URL,
  new RegExp(`([?&;][\\w.-]{0,40}?(?:${WORDS}|sig|key)=)([^\\s&;"'\\\\]{1,2000})`, 'gi'),
  new RegExp(
    `((?:${WORDS})\\\\?["']? {0,9}(?:=>|=|:) {0,9}\\\\?["'])([^"'\\n]{0,2000}[^"'\\n\\\\])(?=\\\\?["'])`,
    'gi',
  ),
  /(\b(?:Bearer|Basic|ApiKey) )((?=[\w.~+/-]{0,99}[\dA-Z=])[\w.~+/-]{8,4000}=*)(?=\\?["']|$)/g,
  /(hooks\.slack\.com\/services\/)([\w/]{1,200})/g,
  /(\bcurl [^\n]{0,200}?(?:-u|--user) {1,9}[\w.-]{1,100}:)([^\s"'\\]{1,300})/g,
];
const IN_COMMENT = new RegExp(
  `((?:${WORDS}|\\bpass|auth|authorization|credentials?|jaas_config|\\bkey|密码|口令)["']?\\s{0,9}(?:=>|[=:：是为]|\\b(?:is|was)\\b)\\s{0,9})(\\S.*)`,
  'is',
);

/** True of "", "***", "${PASSWORD}" and "Bearer %{token}", which only stand for a credential. */
const isReference = (text: string) =>
  text.replace(/\$\{[\w.]{1,200}:?\}|[%#]\{[^}]{0,200}\}|^(Bearer|Basic|ApiKey) /g, '').replace(/[:*]/g, '') === '';

function isSecretValue({ plugin, option, key }: Leaf): boolean {
  if (!plugin || !option) return false;
  if (key) return SECRET_NAME.test(key.name);
  return SECRET_NAME.test(option.name) || (option.name === 'key' && KEYED.has(plugin.name));
}

/** The leaf's text with a variable in place of each credential. `variableFor` names it. */
export function redactLeaf(leaf: Leaf, variableFor: (hint: string, value: string) => string): string {
  const { scalar, plugin, option, key } = leaf;
  if (!plugin || !option) return scalar.text;
  if (ABOUT_FIELDS.test(option.name)) return scalar.text;
  const hint = `${plugin.name}_${(key ?? option).name}`;
  const replace = (value: string) => (isReference(value) ? value : `\${${variableFor(hint, value)}}`);
  if (isSecretValue(leaf) && !/^(true|false)$/.test(scalar.text)) return replace(scalar.text);
  // Most values are a plain word, with no room for any of the forms below.
  if (!/[:=/ ]/.test(scalar.text)) return scalar.text;
  // A default may be the real password.
  const text = scalar.text.replace(VARIABLE, (whole, name: string, fallback?: string) =>
    fallback && SECRET_NAME.test(name) ? `\${${name}}` : whole,
  );
  return EMBEDDED.reduce((done, pattern) => done.replace(pattern, (_, lead, value) => lead + replace(value)), text);
}

/** Notes the credentials of a plugin that is not carried over as text, since a comment may repeat them. */
export function rememberSecrets(leaves: Leaf[], { secrets }: Context): void {
  for (const leaf of leaves) {
    redactLeaf(leaf, (_, value) => {
      secrets.remember(value);
      return '';
    });
  }
}

export const isSecretName = (name: string) => SECRET_NAME.test(name);

/** Commented-out options often hold a password that still works. */
export function redactComments(config: Config, { secrets, report }: Context): void {
  for (const { start, end } of config.comments) {
    const written = config.source.text.slice(start, end);
    const text = EMBEDDED.reduce((done, pattern) => done.replace(pattern, '$1(removed)'), written)
      .replace(IN_COMMENT, (whole, lead, rest) => (/^(""|'')\s*$/.test(rest) ? whole : `${lead}(removed)`))
      .replace(/[^\s"'#]+/g, (word) => (secrets.isSecret(word) ? '(removed)' : word))
      .replace(/[^\s"'#,.:;=/()，。：]+/g, (word) => (secrets.isSecret(word) ? '(removed)' : word));
    if (text === written) continue;
    config.edits.push({ start, end, text });
    report.notCarried(config.source.at(start), 'Part of this comment', 'it may be a credential', 'info');
  }
}
