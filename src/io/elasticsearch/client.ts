import type { z } from 'zod';
import type { ElasticsearchSpec } from '../../api/elasticsearch.js';
import type { ElasticsearchCredentials } from '../secrets/credentials.js';
import { request } from '../http.js';

const DEADLINE = 30_000;
const MAX_ANSWER = 32 * 2 ** 20;

/** Its message is ours alone, and never holds a part of the answer. `status` is 0 when there was none. */
export class ElasticsearchError extends Error {
  constructor(
    message: string,
    readonly status = 0,
  ) {
    super(message);
  }
}

const ADVICE: Record<number, string> = {
  401: 'check the login in its Secret',
  403: 'grant the login the role in the manual, under Security: manage_ilm and manage_index_templates, manage on the indices, and read on the rejected one',
};

/** A few JSON requests to one cluster. Keeps no connection open, since they are minutes apart. */
export class Client {
  #hosts: string[];

  constructor(
    private readonly es: Pick<ElasticsearchSpec, 'hosts' | 'username'>,
    private readonly credentials: ElasticsearchCredentials,
    private readonly signal?: AbortSignal,
  ) {
    this.#hosts = es.hosts;
  }

  /** The answer in the given shape. `what` names the request in errors. */
  async read<T>(what: string, path: string, shape: z.ZodType<T>, missingIsEmpty = false): Promise<T> {
    return parsed(what, await this.#send(what, 'GET', path), shape, missingIsEmpty);
  }

  /** A search or a count, to which a missing index is an empty one. */
  async search<T>(what: string, path: string, body: unknown, shape: z.ZodType<T>): Promise<T> {
    return parsed(what, await this.#send(what, 'POST', path, body), shape, true);
  }

  async write(what: string, method: 'PUT' | 'DELETE', path: string, body?: unknown): Promise<void> {
    const { status } = await this.#send(what, method, path, body);
    if (status !== 200) throw refusal(what, status);
  }

  /** Moves on to the next host when one gives no answer, and stays there. Every request of ours may be repeated. */
  async #send(what: string, method: string, path: string, body?: unknown): Promise<{ status: number; text: string }> {
    const [host, ...others] = this.#hosts;
    const deadline = AbortSignal.timeout(DEADLINE);
    try {
      const url = new URL(host!.replace(/\/$/, '') + path);
      const { status, text } = await request(url, {
        method,
        body: body === undefined ? undefined : JSON.stringify(body),
        maxBytes: MAX_ANSWER,
        ca: this.credentials.ca,
        headers: { 'content-type': 'application/json', ...this.#login() },
        signal: this.signal ? AbortSignal.any([deadline, this.signal]) : deadline,
      });
      if (text === undefined) throw new ElasticsearchError(`the answer to ${what} is over the limit of 32 MiB`);
      return { status, text };
    } catch (error) {
      if (error instanceof ElasticsearchError) throw error;
      const code = deadline.aborted ? `nothing within ${DEADLINE / 1000} s` : (error as NodeJS.ErrnoException).code;
      if (others.length === 0) {
        const advice = /CERT|SSL|VERIFY/.test(code ?? '') ? 'check elasticsearch.caSecretRef' : 'check that it is up';
        throw new ElasticsearchError(`${host} did not answer ${what} (${code ?? 'no connection'}): ${advice}`);
      }
      this.#hosts = others;
      return this.#send(what, method, path, body);
    }
  }

  #login() {
    const { password, apiKey } = this.credentials;
    const base64 = (text: string) => Buffer.from(text).toString('base64');
    if (apiKey) return { authorization: `ApiKey ${base64(apiKey)}` };
    return this.es.username ? { authorization: `Basic ${base64(`${this.es.username}:${password}`)}` } : {};
  }
}

function parsed<T>(
  what: string,
  answer: { status: number; text: string },
  shape: z.ZodType<T>,
  missingIsEmpty: boolean,
) {
  const { status, text } = answer;
  if (status !== 200 && !(status === 404 && missingIsEmpty)) throw refusal(what, status);
  try {
    return shape.parse(status === 404 ? {} : JSON.parse(text));
  } catch {
    throw new ElasticsearchError(`the answer to ${what} is not Elasticsearch's: check elasticsearch.hosts`, status);
  }
}

function refusal(what: string, status: number) {
  const advice = ADVICE[status] ?? (status < 429 ? 'check that it is Elasticsearch, with ILM' : 'see its log');
  return new ElasticsearchError(`Elasticsearch refused ${what} with HTTP ${status}: ${advice}`, status);
}
