import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { urlToHttpOptions } from 'node:url';
import { CredentialSource, type Credentials } from './credentials.js';
import { KubeError, responseError } from './errors.js';
import type { Target } from './kubeconfig.js';

export interface Request {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  contentType?: string;
  /** For everything: waiting for a turn, credentials, retries and the whole response. */
  deadlineMs?: number;
  /** Goes ahead without a turn: a watch would hold one for long, and a lease must not wait for one. */
  unqueued?: boolean;
  /** Called at the last moment before each attempt is sent; it throws to refuse. */
  guard?: () => void;
  signal?: AbortSignal;
  /** Takes a successful response as it arrives, in place of returning it. */
  stream?: { opened(): void; data(text: string): void };
}

const DEADLINE_MS = 30_000;
const MOST_IN_FLIGHT = 16;

/** What ends one request early. Far cheaper than an AbortController for each. */
class Call {
  error?: KubeError;
  interrupt?: (error: KubeError) => void;

  end(error: KubeError) {
    this.error ??= error;
    this.interrupt?.(this.error);
  }

  until<T>(promise: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.interrupt = reject;
      if (this.error) reject(this.error);
      promise.then(resolve, reject);
    });
  }
}

const closed = () => new KubeError(0, 'Closed', 'the connection to the Kubernetes API server was closed');

export class Transport {
  readonly #server: URL;
  readonly #credentials: CredentialSource;
  readonly #calls = new Set<Call>();
  readonly #waiting = new Set<() => void>();
  #inFlight = 0;
  #closed = false;

  constructor(target: Target) {
    this.#server = new URL(target.cluster.server);
    this.#credentials = new CredentialSource(target);
  }

  async json<T>(request: Request): Promise<T> {
    const text = await this.text(request);
    try {
      return JSON.parse(text) as T;
    } catch {
      throw new KubeError(0, 'NotJson', `${this.#server.origin} did not answer as a Kubernetes API server does`);
    }
  }

  async text(request: Request): Promise<string> {
    if (this.#closed || request.signal?.aborted) throw closed();
    const { deadlineMs = DEADLINE_MS, signal } = request;
    const call = new Call();
    const timer = setTimeout(() => {
      this.#credentials.dropIdleConnections();
      const message = `the Kubernetes API server at ${this.#server.origin} did not answer in ${deadlineMs / 1000} s`;
      call.end(new KubeError(0, 'Timeout', message));
    }, deadlineMs);
    const abort = () => call.end(closed());
    signal?.addEventListener('abort', abort);
    this.#calls.add(call);
    try {
      return await (request.unqueued ? this.#retrying(request, call) : this.#inTurn(request, call));
    } catch (error) {
      if (error instanceof KubeError) throw error;
      const { message, code } = error as NodeJS.ErrnoException;
      const where = `the Kubernetes API server at ${this.#server.origin}`;
      throw new KubeError(0, 'Unreachable', `cannot reach ${where}: ${message || code}`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      this.#calls.delete(call);
    }
  }

  close() {
    this.#closed = true;
    for (const call of this.#calls) call.end(closed());
    this.#credentials.close();
  }

  async #inTurn(request: Request, call: Call) {
    if (this.#inFlight < MOST_IN_FLIGHT) this.#inFlight++;
    else {
      await new Promise<void>((turn, reject) => {
        this.#waiting.add(turn);
        call.interrupt = (error) => void (this.#waiting.delete(turn) && reject(error));
      });
    }
    try {
      return await this.#retrying(request, call);
    } finally {
      const [next] = this.#waiting;
      if (next && this.#waiting.delete(next)) next();
      else this.#inFlight--;
    }
  }

  async #retrying(request: Request, call: Call): Promise<string> {
    let renewed = false;
    for (;;) {
      const credentials = await call.until(this.#credentials.get());
      request.guard?.();
      const reply = await this.#send(request, credentials, call);
      if (!reply) continue;
      if (reply.status < 300) return reply.body;
      if (reply.status === 401 && !renewed) {
        renewed = true;
        this.#credentials.expire();
      } else if (reply.status === 429 && reply.retryAfter > 0) await call.until(sleep(reply.retryAfter * 1000));
      else throw responseError(reply.status, reply.body);
    }
  }

  /** Gives undefined when the server had already closed the idle connection that was tried. */
  #send(request: Request, { headers, agent }: Credentials, call: Call) {
    const { method = 'GET', path, query = {}, body, contentType = 'application/json', stream } = request;
    const search = Object.entries(query)
      .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${encodeURIComponent(value)}`))
      .join('&');
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const content = payload && { 'Content-Type': contentType, 'Content-Length': Buffer.byteLength(payload) };

    return new Promise<{ status: number; body: string; retryAfter: number } | undefined>((resolve, reject) => {
      if (call.error) return reject(call.error);
      const outgoing = (this.#server.protocol === 'https:' ? https : http).request({
        ...urlToHttpOptions(this.#server),
        path: `${this.#server.pathname.replace(/\/$/, '')}${path}${search && '?'}${search}`,
        method,
        agent,
        headers: { ...headers, ...content, Accept: 'application/json, */*', 'User-Agent': 'syncpipeline' },
      });
      const fail = (error: Error) => {
        reject(error);
        outgoing.destroy();
      };
      call.interrupt = fail;
      let answered = false;
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        if (!answered && outgoing.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(error.code ?? '')) {
          resolve(undefined);
        } else reject(error);
      });
      outgoing.on('response', (response) => {
        answered = true;
        const status = response.statusCode ?? 0;
        const consumer = status < 300 ? stream : undefined;
        let text = '';
        consumer?.opened();
        response.setEncoding('utf8').on('error', reject);
        response.on('data', (chunk: string) => {
          try {
            if (consumer) consumer.data(chunk);
            else text += chunk;
          } catch (error) {
            fail(error as Error);
          }
        });
        response.on('end', () => resolve({ status, body: text, retryAfter: Number(response.headers['retry-after']) }));
      });
      outgoing.end(payload);
    });
  }
}
