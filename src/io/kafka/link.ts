import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import Connection from 'kafkajs/src/network/connection.js';
import type { KafkaCredentials } from '../secrets/credentials.js';
import { decode, encode } from './codec.js';
import { KafkaError } from './errors.js';
import { ApiVersions, type Api } from './messages.js';

/** Above Kafka's own limit on requests. The first bytes of an HTTP or TLS answer read as a size far beyond it. */
const LARGEST_RESPONSE = 128 * 2 ** 20;
const CHECK_LISTENER = 'check that kafka.bootstrapServers, kafka.tls and kafka.sasl match its listener';

const ignore = () => {};
/** kafkajs would log the brokers' own words. */
const silent = { namespace: () => silent, debug: ignore, info: ignore, warn: ignore, error: ignore };
const untouched = { decode: (payload: Buffer) => payload, parse: (payload: Buffer) => payload };

/** One socket to one broker. kafkajs frames the messages and logs in. Any fault ends the link for good. */
export class Link {
  readonly ready: Promise<void>;
  fault?: KafkaError;
  private readonly connection: Connection;
  private readonly waiting = new Set<(error: KafkaError) => void>();
  private readonly watchdog: NodeJS.Timeout;
  private socket?: Socket;
  private versions: Record<number, { minVersion: number; maxVersion: number }> = {};
  private answers = 0;
  private lastUsed = performance.now();

  constructor(
    readonly address: string,
    private readonly credentials: KafkaCredentials,
    deadline: number,
  ) {
    this.watchdog = setTimeout(() => {
      if (this.waiting.size > 0) this.end(this.unreachable(`gave no answer for ${deadline / 1000} s`));
    }, deadline).unref();
    this.connection = new Connection({
      logger: silent,
      clientId: 'syncpipeline-operator',
      socketFactory: ({ onConnect }: { onConnect: () => void }) => this.open(onConnect),
      // A copy, since kafkajs keeps state on it.
      sasl: credentials.sasl && { ...credentials.sasl },
      // Its own timeouts poll, and go on using the socket. The watchdog comes first.
      connectionTimeout: 2 * deadline,
      enforceRequestTimeout: false,
    });
    // It re-arms a 1 ms timer for ever, to serve a queue that stays empty as we neither throttle nor limit requests.
    this.connection.requestQueue.scheduleCheckPendingRequests = ignore;
    this.guardFraming();
    this.ready = this.watch(() => this.logIn());
  }

  offers({ key, version }: Api<unknown, unknown>): boolean {
    const range = this.versions[key];
    return range !== undefined && range.minVersion <= version && version <= range.maxVersion;
  }

  /** `body` is called at the last moment before the bytes leave, and may throw to send nothing. */
  async send<Q, R>(api: Api<Q, R>, body: () => Q): Promise<R> {
    await this.ready;
    if (!this.offers(api))
      throw new KafkaError(
        'Refused',
        `Kafka at ${this.address} lacks ${api.name} v${api.version}: it must be 2.4 or later`,
      );
    return this.watch(() => this.exchange(api, body));
  }

  idleFor = () => (this.waiting.size > 0 ? 0 : performance.now() - this.lastUsed);

  close(): void {
    this.end(new KafkaError('Unreachable', `The connection to Kafka at ${this.address} was closed`));
  }

  private open(onConnect: () => void): Socket {
    const colon = this.address.lastIndexOf(':');
    const host = this.address.slice(0, colon).replace(/^\[|\]$/g, '');
    const target = { host, port: Number(this.address.slice(colon + 1)) };
    const { tls } = this.credentials;
    const socket = tls
      ? connectTls({ ...target, ...tls, servername: isIP(host) ? undefined : host }, onConnect)
      : connect(target, onConnect);
    socket.setNoDelay(true);
    socket.on('error', (error: NodeJS.ErrnoException) => this.end(this.socketFault(error.code ?? 'error')));
    socket.on('end', () => this.end(this.hungUp()));
    return (this.socket = socket);
  }

  /** kafkajs trusts the size that a response claims, and would throw inside a socket event, ending the process. */
  private guardFraming(): void {
    const receive = this.connection.processData.bind(this.connection);
    this.connection.processData = (data) => {
      try {
        receive(data);
        if (this.connection.bytesNeeded > LARGEST_RESPONSE) this.end(this.garbled());
      } catch {
        this.end(this.garbled());
      }
    };
  }

  private async logIn(): Promise<void> {
    await this.connection.connect();
    const { apis } = await this.exchange(ApiVersions, () => ({}));
    this.versions = Object.fromEntries(apis.map((range) => [range.key, range]));
    this.connection.setVersions(this.versions);
    this.connection.setSupportAuthenticationProtocol(true);
    await this.connection.authenticate();
  }

  private async exchange<Q, R>(api: Api<Q, R>, body: () => Q): Promise<R> {
    const request = {
      apiKey: api.key,
      apiVersion: api.version,
      apiName: api.name,
      encode: () => encode(api.request, body()),
    };
    const payload = await this.connection.send({ request, response: untouched });
    this.answers++;
    return decode(api.response, payload);
  }

  /** A broker answers in order, so the deadline runs from its last answer while others wait behind it. */
  private watch<T>(work: () => Promise<T>): Promise<T> {
    if (this.fault) return Promise.reject(this.fault);
    return new Promise<T>((resolve, reject) => {
      if (this.waiting.size === 0) this.watchdog.refresh();
      this.waiting.add(reject);
      work()
        .then(resolve, (error: Error) =>
          error instanceof KafkaError ? reject(error) : this.end(this.libraryFault(error)),
        )
        .finally(() => {
          this.waiting.delete(reject);
          this.lastUsed = performance.now();
          if (!this.fault) this.watchdog.refresh();
        })
        .catch(reject);
    });
  }

  private end(fault: KafkaError): void {
    if (this.fault) return;
    this.fault = fault;
    clearTimeout(this.watchdog);
    // With an error, so that kafkajs drops its timer and its requests.
    this.socket?.destroy(fault);
    for (const reject of this.waiting) reject(fault);
    this.waiting.clear();
  }

  private unreachable(what: string, transient = false) {
    return new KafkaError('Unreachable', `Kafka at ${this.address} ${what}`, transient);
  }

  private garbled = () => this.unreachable(`does not answer in Kafka's protocol: ${CHECK_LISTENER}`);

  /** A listener that wants SASL answers ApiVersions and then hangs up. A link that has worked is worth a new try. */
  private hungUp = () =>
    this.answers > 1
      ? this.unreachable('closed the connection', true)
      : this.unreachable(`closed the connection: ${CHECK_LISTENER}`);

  private socketFault(code: string): KafkaError {
    const refuse = (what: string) =>
      new KafkaError('AuthenticationFailed', `Kafka at ${this.address} ${what} (${code})`);
    if (code === 'ECONNRESET' || code === 'EPIPE') return this.hungUp();
    if (/ALERT.*(CERTIFICATE|UNKNOWN_CA)/.test(code))
      return refuse('wants a client certificate that it trusts: check kafka.tls.clientSecretRef');
    if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return refuse('has a certificate for another host name');
    if (/CERT|SIGNATURE|_CA$/.test(code))
      return refuse('has a certificate that we do not trust: check kafka.tls.caSecretRef');
    if (code.startsWith('ERR_SSL')) return this.unreachable(`failed the TLS handshake (${code}): ${CHECK_LISTENER}`);
    return this.unreachable(`cannot be reached (${code})`);
  }

  private libraryFault(error: Error & { type?: string }): KafkaError {
    const { sasl } = this.credentials;
    const refuse = (what: string) => new KafkaError('AuthenticationFailed', `Kafka at ${this.address} ${what}`);
    if (sasl && (error.type === 'UNSUPPORTED_SASL_MECHANISM' || error.type === 'ILLEGAL_SASL_STATE'))
      return refuse(`does not offer ${sasl.mechanism} on this listener: check kafka.sasl.mechanism`);
    if (sasl && error.name === 'KafkaJSSASLAuthenticationError')
      return refuse(`rejected the ${sasl.mechanism} login of ${sasl.username}: check kafka.sasl and its Secret`);
    return this.socket
      ? this.garbled()
      : this.unreachable('cannot be reached: the address or the TLS settings are invalid');
  }
}
