import type { z } from 'zod';
import { elasticsearch } from '../../api/elasticsearch.js';
import { finding } from '../../core/model/findings.js';
import { checkReachable } from './connection.js';
import type { Context } from './context.js';
import type { Options } from './options.js';
import { mendIndex } from './review.js';

export type Sink = z.input<typeof elasticsearch>;

const CA = ['ssl_certificate_authorities', 'cacert'];
const STREAM = { data_stream_type: 'logs', data_stream_dataset: 'generic', data_stream_namespace: 'default' };
const PLAIN = ['hosts', 'index', 'user', 'ssl', 'ssl_enabled', 'data_stream', ...Object.keys(STREAM)];
const FIELDS = new Set([...PLAIN, ...CA, 'password', 'api_key']);
/** Options that, with these values, say what `spec.elasticsearch` does anyway. */
const IMPLIED = new Map([
  ['id', /^/],
  ['codec', /^/],
  ['workers', /^1$/],
  ['action', /^index$/],
  ['manage_template', /^false$/],
  ['ilm_enabled', /^false$/],
  ['ssl_verification_mode', /^full$/],
  ['ssl_certificate_verification', /^true$/],
]);
/** Logstash 8 does not start with these, and nothing is lost without them. */
export const REMOVED_OPTIONS = new Set(['flush_size', 'idle_flush_time']);

/** Why this output must stay as text, if `spec.elasticsearch` would not do the same. */
export function whyRaw(options: Options, context: Context): string | undefined {
  const names = new Set(options.plugin.attributes.map(({ name }) => name));
  const other = [...names].find(
    (name) => !FIELDS.has(name) && !REMOVED_OPTIONS.has(name) && !IMPLIED.get(name)?.test(options.peek(name)!),
  );
  if (other) return `it sets ${other}`;
  const variable = PLAIN.find((name) => !context.canExpand(options.peek(name) ?? ''));
  if (variable) return `its ${variable} comes from a variable that --env does not give`;
  const stream = options.peek('data_stream') === 'true';
  if (!stream && !names.has('index')) return 'it names no index, and the default depends on the version';
  if (!options.peek('user') !== !options.peek('password')) return 'it has only one of user and password';
  const trial = elasticsearch.safeParse({
    ...targetOf(options, (index) => mendIndex(index, false)),
    hosts: hostsOf(options).map(({ url }) => url),
    ...(options.peek('user') && { username: options.text('user'), passwordSecretRef: { name: 'trial' } }),
    ...(options.peek('api_key') && { apiKeySecretRef: { name: 'trial' } }),
  });
  const [issue] = trial.error?.issues ?? [];
  return issue && `elasticsearch.${issue.path.join('.')} ${issue.message}`;
}

/** Logstash fills in the scheme and the port. */
function hostsOf(options: Options): { url: string; login?: string }[] {
  const scheme = [options.text('ssl'), options.text('ssl_enabled')].includes('true') ? 'https' : 'http';
  const given = options.list('hosts').flatMap((hosts) => hosts.trim().split(/\s+/));
  return (given.length > 0 ? given : ['127.0.0.1']).map((host) => {
    const [, own, login, address = '', path = ''] = /^(?:(\w*):?\/\/)?(?:([^/]*)@)?([^/]*)(.*)$/.exec(host) ?? [];
    const port = /:\d+$/.test(address) ? '' : ':9200';
    return { url: `${own?.toLowerCase() || scheme}://${address}${port}${path}`, login };
  });
}

function targetOf(options: Options, mend: (index: string) => string): Pick<Sink, 'index' | 'dataStream'> {
  const index = options.text('index');
  const parts = Object.entries(STREAM).map(([name, fallback]) => options.text(name) ?? fallback);
  return {
    index: index && mend(index),
    dataStream: options.text('data_stream') === 'true' ? parts.join('-') : undefined,
  };
}

export function readSink(options: Options, mend: (index: string) => string, context: Context): Sink {
  const { secrets, report } = context;
  const hosts = hostsOf(options);
  const urls = hosts.map(({ url }) => url);
  checkReachable(urls, 'elasticsearch.hosts', options.place('hosts'), context);
  const secret = (option: string, key: string, what: string, value = options.written(option).join()) =>
    value ? secrets.ref(key, value, what, options.place(option)) : undefined;

  const [urlUser, ...urlPassword] = hosts.find(({ login }) => login?.includes(':'))?.login?.split(':') ?? [];
  const password = (option: string, value?: string) =>
    secret(option, 'elasticsearch-password', 'the Elasticsearch password', value);
  const ca = CA.find((name) => options.peek(name));
  const sink = {
    hosts: urls,
    username: options.text('user') || urlUser,
    passwordSecretRef: password('password') ?? password('hosts', urlPassword.join(':')),
    apiKeySecretRef: secret('api_key', 'elasticsearch-api-key', 'the Elasticsearch API key'),
    caSecretRef: ca ? secret(ca, 'elasticsearch-ca.crt', `the file that ${ca} names`) : undefined,
    ...targetOf(options, mend),
  };
  for (const { name, place } of options.rest()) {
    if (name === 'id' || name === 'codec') report.notCarried(place, name, 'it changes no document', 'info');
  }
  if (options.peek('manage_template') === undefined && /^(ecs-)?logstash-/.test(sink.index ?? '')) {
    const why = 'it stays in Elasticsearch, but the new pods do not install it where it is missing';
    report.notCarried(options.place('index'), "Logstash's own index template", why, 'info');
  }
  return sink;
}

/** Faults of any elasticsearch output, whether it stays as text or not. */
export function reviewSink(options: Options, { report }: Context): void {
  for (const name of ['user', 'password'].filter((option) => options.peek(option) === '')) {
    const message = `${name} is empty, so nobody logs in. If Elasticsearch needs a login, add one to the manifest.`;
    report.add(options.place(name), finding('EmptyCredentials', 'warning', message));
  }
  for (const { name, start, end } of options.plugin.attributes.filter((option) => REMOVED_OPTIONS.has(option.name))) {
    options.config.edits.push({ start, end, text: '' });
    const message = `${name} was removed from Logstash, which does not start with it. It is left out.`;
    report.add(options.config.source.at(start), finding('RemovedSetting', 'warning', message));
  }
  if (options.peek('ilm_policy') && options.peek('index') && !options.peek('ilm_rollover_alias')) {
    const message = 'Logstash ignores ilm_policy beside index, so it ages nothing: use elasticsearch.lifecycle.';
    report.add(options.place('ilm_policy'), finding('PolicyIgnored', 'warning', message));
  }
}
