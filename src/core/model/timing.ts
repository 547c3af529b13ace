const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** Every window is written at its real length and passed through `scaled`, so that one factor shortens them all. */
export function timingAt(scale = 1) {
  const scaled = (millis: number) => millis / scale;
  return {
    scaled,
    /** Between two passes of a settled pipeline. */
    sample: scaled(10 * SECOND),
    /** Between two passes while a step waits for pods or members. */
    poll: Math.max(scaled(2 * SECOND), 500),
    /** Between two rewrites of the figures in status. */
    statusFigures: scaled(MINUTE),
  };
}
export type Timing = ReturnType<typeof timingAt>;
