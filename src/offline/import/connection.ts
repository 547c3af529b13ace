import type { z } from 'zod';
import type { kafka } from '../../api/kafka.js';
import { finding } from '../../core/model/findings.js';
import type { Context } from './context.js';
import type { Options } from './options.js';
import { ImportError, type Place } from './source.js';

export type Connection = z.input<typeof kafka>;

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
const UNKNOWN_USER = 'CHANGE-ME';

export function checkReachable(addresses: string[], field: string, place: Place, { report }: Context): void {
  if (!addresses.some((address) => /^(\w+:\/\/)?(localhost|127\.[\d.]+|\[::1\])(:|\/|$)/i.test(address))) return;
  const message = `In a pod, localhost is the pod itself: set ${field} to an address that pods can reach.`;
  report.add(place, finding('LoopbackAddress', 'warning', message));
}

/** Kafka's client ignores a listener name before the host. */
export const serversOf = (text: string) =>
  text
    .split(',')
    .map((server) => server.trim().replace(/^\w+:\/\//, ''))
    .filter(Boolean);

export function readConnection(options: Options, context: Context): Connection {
  const bootstrapServers = serversOf(options.list('bootstrap_servers').join(',') || 'localhost:9092');
  checkReachable(bootstrapServers, 'kafka.bootstrapServers', options.place('bootstrap_servers'), context);
  const protocol = options.text('security_protocol')?.toUpperCase() ?? (options.peek('ssl') === 'true' ? 'SSL' : '');
  return {
    bootstrapServers,
    tls: protocol.endsWith('SSL') ? readTls(options, context) : undefined,
    sasl: protocol.startsWith('SASL') ? readSasl(options, context) : undefined,
  };
}

function readTls(options: Options, { secrets }: Context): Connection['tls'] {
  const store = (option: string, key: string, what: string) => {
    const [path] = options.written(option);
    return path ? secrets.ref(key, `file ${path}`, `${what} of ${option}, as PEM,`, options.place(option)) : undefined;
  };
  const caSecretRef = store('ssl_truststore_location', 'kafka-ca.crt', 'the certificates');
  const certificate = store('ssl_keystore_location', 'kafka-client.crt', 'the certificate');
  const key = store('ssl_keystore_location', 'kafka-client.key', 'the unencrypted private key');
  // The Secret's name is filled in later, into this same object.
  const clientSecretRef = certificate && key && Object.assign(key, { certificateKey: certificate.key });
  return { caSecretRef, clientSecretRef };
}

function readSasl(options: Options, context: Context): Connection['sasl'] {
  const given = options.text('sasl_mechanism')?.toUpperCase() ?? 'GSSAPI';
  const mechanism = MECHANISMS.find((known) => known === given);
  if (!mechanism) {
    const message = `SASL mechanism ${given} is not supported: give this input a user for ${MECHANISMS.join(', ')}.`;
    throw new ImportError(message, options.place('sasl_mechanism'));
  }
  const option = options.peek('sasl_jaas_config') === undefined ? 'jaas_path' : 'sasl_jaas_config';
  const place = options.place(option);
  const written = options.written(option).join();
  const jaas = written.replace(/^\$\{([\w.]+)\}$/, (whole, name) => context.env.get(name) ?? whole);
  const entry = (name: string) =>
    new RegExp(`\\b${name}\\s{0,9}=\\s{0,9}(?:\\\\?"(.*?)\\\\?"|\\\\?'(.*?)\\\\?'|([^\\s;]+))`)
      .exec(jaas.slice(0, 4096))
      ?.slice(1)
      .find((part) => part !== undefined);
  const username = entry('username');
  if (!username) {
    const message = `The Kafka user is not in this file: replace ${UNKNOWN_USER} in kafka.sasl.username.`;
    context.report.add(place, finding('UserUnknown', 'error', message));
  }
  return {
    mechanism,
    username: username ? context.expand(username, place) : UNKNOWN_USER,
    passwordSecretRef: context.secrets.ref('kafka-password', entry('password') ?? jaas, 'the Kafka password', place),
  };
}
