export interface Clock {
  /** Calls back after `ms`, unless the function that it answers with is called first. */
  after(ms: number, callback: () => void): () => void;
}

export const systemClock: Clock = {
  after(ms, callback) {
    if (ms > 0) {
      const timer = setTimeout(callback, ms);
      return () => clearTimeout(timer);
    }
    // Even a wait of no time lets I/O in.
    const immediate = setImmediate(callback);
    return () => clearImmediate(immediate);
  },
};
