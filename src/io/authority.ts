import { isIPv6 } from 'node:net';

/** A host and port as a URL has them. */
export const authorityOf = (host: string, port: number | string) => `${isIPv6(host) ? `[${host}]` : host}:${port}`;
