import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const unlessMissing = (error) => {
  if (error.status !== 404) throw error;
};

export type Api = ReturnType<typeof connect>;

/** A Kubernetes client in plain JSON. It shares no code with the operator's, so that it can be a witness. */
export function connect(server: string, ca: Buffer, token: string) {
  const agent = new Agent({ ca, keepAlive: true, maxSockets: 32 });

  function open(method: string, path: string, body, contentType: string, signal: AbortSignal) {
    return new Promise<IncomingMessage>((done, fail) => {
      const payload = body === undefined ? '' : JSON.stringify(body);
      const headers = {
        authorization: `Bearer ${token}`,
        'content-type': contentType,
        'content-length': Buffer.byteLength(payload),
      };
      request(server + path, { method, agent, headers, signal }, done)
        .on('error', fail)
        .end(payload);
    });
  }

  async function call(method: string, path: string, body?, contentType = 'application/json') {
    const response = await open(method, path, body, contentType, AbortSignal.timeout(60_000));
    const raw = await text(response);
    const result = response.headers['content-type']?.includes('json') ? JSON.parse(raw) : raw;
    if (response.statusCode < 300) return result;
    throw new ApiError(response.statusCode, `${method} ${path}: ${response.statusCode} ${result.message ?? raw}`);
  }

  const kinds = new Map<string, { base: string; name: string; namespaced: boolean }>();
  async function discover() {
    const { groups } = await call('GET', '/apis');
    const bases = ['/api/v1', ...groups.map((group) => `/apis/${group.preferredVersion.groupVersion}`)];
    const lists = await Promise.all(bases.map((base) => call('GET', base).catch(unlessMissing)));
    for (const [i, list] of lists.entries()) {
      for (const { kind, name, namespaced } of list?.resources ?? []) {
        if (!name.includes('/') && !kinds.has(kind)) kinds.set(kind, { base: bases[i], name, namespaced });
      }
    }
  }

  /** The same client for one namespace. Without one, `list` covers them all. */
  function scoped(namespace?: string) {
    async function pathOf(kind: string, name = '', within = namespace) {
      if (!kinds.has(kind)) await discover();
      const type = kinds.get(kind);
      if (!type) throw new Error(`The API server has no kind ${kind}`);
      const scope = type.namespaced && within ? `/namespaces/${within}` : '';
      return `${type.base}${scope}/${type.name}${name && `/${name}`}`;
    }

    /** Wherever a name is taken, `name/status` addresses the subresource. */
    return {
      call,
      in: scoped,
      /** Undefined when there is none. */
      get: async (kind: string, name: string) => call('GET', await pathOf(kind, name)).catch(unlessMissing),
      async list(kind: string, labelSelector = '') {
        return (await call('GET', `${await pathOf(kind)}?${new URLSearchParams({ labelSelector })}`)).items;
      },
      create: async (object) => call('POST', await pathOf(object.kind, '', object.metadata.namespace), object),
      /** Server-side apply, forced, refusing unknown fields. */
      async apply(object, fieldManager = 'test') {
        const path = await pathOf(object.kind, object.metadata.name, object.metadata.namespace);
        const query = new URLSearchParams({ fieldManager, force: 'true', fieldValidation: 'Strict' });
        return call('PATCH', `${path}?${query}`, object, 'application/apply-patch+yaml');
      },
      /** A merge patch, or a JSON patch when given a list. */
      async patch(kind: string, name: string, patch) {
        const type = Array.isArray(patch) ? 'json-patch' : 'merge-patch';
        return call('PATCH', await pathOf(kind, name), patch, `application/${type}+json`);
      },
      /** `options` are DeleteOptions, such as `gracePeriodSeconds`. */
      async delete(kind: string, name: string, options = {}) {
        await call('DELETE', await pathOf(kind, name), options).catch(unlessMissing);
      },

      /** Reports every object and each change until aborted, listing again after any break. */
      async follow(kind: string, signal: AbortSignal, on: { list(objects): void; event(type: string, object): void }) {
        while (!signal.aborted) {
          try {
            const path = await pathOf(kind);
            const { items, metadata } = await call('GET', path);
            on.list(items);
            const url = `${path}?watch=true&resourceVersion=${metadata.resourceVersion}`;
            const input = await open('GET', url, undefined, 'application/json', signal);
            const lines = createInterface({ input });
            input.on('close', () => lines.close());
            for await (const line of lines) {
              const { type, object } = JSON.parse(line);
              if (object?.kind === kind) on.event(type, object);
            }
          } catch {
            // The API server is restarting, or we were stopped.
          }
          await sleep(200);
        }
      },
    };
  }
  return scoped();
}
