import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

/** Thrown by a condition that can no longer come true, such as a server that has exited. */
export class Hopeless extends Error {}

/**
 * Polls until `condition` gives a truthy value, and returns that. A condition that throws is tried again, so it may
 * simply assert: `await waitFor('two pods', async () => expect(await pods()).to.have.length(2))`.
 * The failure shows the last value or error.
 */
export async function waitFor<T>(
  description: string,
  condition: () => T | Promise<T>,
  timeoutMs = 90_000,
): Promise<NonNullable<T>> {
  const start = Date.now();
  for (;;) {
    let last: string;
    try {
      const value = await condition();
      if (value) return value;
      last = inspect(value);
    } catch (error) {
      if (error instanceof Hopeless) throw new Error(`Gave up on ${description}: ${error.message}`, { cause: error });
      last = describeError(error);
    }
    const waited = Date.now() - start;
    if (waited > timeoutMs) throw new Error(`Waited ${timeoutMs / 1000} s for ${description}. Last seen: ${last}`);
    // Short waits are answered quickly, and long ones cost little.
    await sleep(Math.min(500, 25 + waited / 10));
  }
}

function describeError(error) {
  const actual = error?.actual === undefined ? '' : `\n${inspect(error.actual, { depth: 5 })}`;
  return `${error?.message ?? error}${actual}`;
}
