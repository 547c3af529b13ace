/** In the `_meta` of what we make. A policy or template without it is someone else's. */
export const MARK = { managed_by: 'syncpipeline' };

/** Elasticsearch's units of time, in milliseconds. */
export const TIME_UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
