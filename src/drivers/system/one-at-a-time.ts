export interface Shared<T> {
  (): Promise<T>;
  /** The run that has not yet settled, if there is one. */
  underWay(): Promise<T> | undefined;
}

/** Calls made while `work` is under way share its result. */
export function oneAtATime<T>(work: () => Promise<T>): Shared<T> {
  let running: Promise<T> | undefined;
  const call = (): Promise<T> => (running ??= work().finally(() => (running = undefined)));
  return Object.assign(call, { underWay: () => running });
}
