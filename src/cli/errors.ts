export const EXIT = { failure: 1, badInput: 2 };

/** A fault in a file or an argument. The message is printed as it is, and the command exits with 2. */
export class InputError extends Error {}
