const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** The windows of measuring and sizing, at their real length. Each is used through `timing.scaled`. */
export const WINDOWS = {
  /** The shortest span that gives a rate. */
  least: 30 * SECOND,
  recent: MINUTE,
  mean: 5 * MINUTE,
  sustained: HOUR,
  /** A longer time without a sample starts the rates afresh. */
  gap: 5 * MINUTE,
  /** A commit that stands still for this long, with lag and an owner, is stuck. */
  stuck: MINUTE,
  /** Lag older than this is more than the wait for a commit. */
  behind: 20 * SECOND,
  /** The least time between two looks at the pods' figures, when learning. */
  lesson: 8 * SECOND,
  rebalances: 10 * MINUTE,
  /** Between two additions of partitions on a measured rate. */
  partitionStep: 24 * HOUR,
  /** Each resize within `resizes` makes a shrink wait `perResize`, and it waits `shrink` at least. */
  resizes: 6 * HOUR,
  perResize: 2 * MINUTE,
  shrink: 5 * MINUTE,
  /** Samples up to each age are kept this far apart. Each spacing divides the next. */
  spacings: [
    { upTo: 80 * SECOND, apart: 10 * SECOND },
    { upTo: 6 * MINUTE, apart: 30 * SECOND },
    { upTo: 70 * MINUTE, apart: 5 * MINUTE },
    { upTo: 24 * HOUR, apart: 3 * HOUR },
  ],
};
