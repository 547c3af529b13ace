import type { Image } from '../image.js';

/** `busybox`: the machine's own programs. */
export const hostImage: Image = {
  matches: (reference) => /^busybox\b/.test(reference),
  prepare: async () => (container) => {
    const [command, ...args] = [...(container.command ?? []), ...(container.args ?? [])];
    return { command, args };
  },
};

/** Loaded when a pod first asks for an image, so that a test that runs no pods pays nothing for them. */
export async function* standardImages(): AsyncGenerator<Image> {
  yield hostImage;
  yield (await import('../logstash/image.js')).logstashImage;
  yield (await import('../canal/image.js')).canalImage;
}
