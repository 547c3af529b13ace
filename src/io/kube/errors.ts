/** A request that the API server refused, or (with status 0) did not answer. */
export class KubeError extends Error {
  override name = 'KubeError';
  /** The object that we sent is at fault, so sending it again will not help. */
  readonly invalid: boolean;

  constructor(
    readonly status: number,
    readonly reason: string,
    message: string,
  ) {
    super(message);
    // Server-side apply answers 500 to a misspelt field and to a value of the wrong type.
    const malformed = status === 500 && /field not declared in schema|failed to create typed patch/.test(message);
    this.invalid = status === 400 || status === 422 || malformed;
  }
}

export interface StatusObject {
  kind?: string;
  code?: number;
  reason?: string;
  message?: string;
}

const LONGEST_MESSAGE = 1000;

export const statusError = (status: number, { reason = 'Unknown', message = `HTTP ${status}` }: StatusObject) =>
  new KubeError(status, reason, message.slice(0, LONGEST_MESSAGE));

/** Only a Status is quoted: any other body is some proxy's, and may hold anything. */
export function responseError(status: number, body: string): KubeError {
  try {
    const parsed = JSON.parse(body) as StatusObject;
    if (parsed.kind === 'Status') return statusError(status, parsed);
  } catch {
    // Not JSON, so not a Status.
  }
  return new KubeError(status, 'Unknown', `the Kubernetes API server answered HTTP ${status}`);
}

export const hasStatus = (error: unknown, status: number): error is KubeError =>
  error instanceof KubeError && error.status === status;

/** The API server itself says so. A proxy's 404 is no evidence that anything is gone. */
export const isNotFound = (error: unknown) => hasStatus(error, 404) && error.reason === 'NotFound';
