/** For each request to the API server. It is short enough to try again before a primary has to fence itself. */
export const LIMITS = { timeoutMs: 2000 };
