// A pass reads the same few objects many times, and the next pass mostly the same again. Results are shared: change none.

/** Of each function. That is room for the cluster in hand, and does not grow with the fleet. */
const MOST_CHARACTERS = 2 ** 15;
const MOST_TEXTS = 64;

/** Remembers the results for the latest texts, and always for the very last. */
export function memoizeByText<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  let characters = 0;
  return (text) => {
    if (results.has(text)) return results.get(text) as T;
    for (const oldest of results.keys()) {
      if (results.size < MOST_TEXTS && characters <= MOST_CHARACTERS) break;
      results.delete(oldest);
      characters -= oldest.length;
    }
    const result = compute(text);
    results.set(text, result);
    characters += text.length;
    return result;
  };
}

/** Remembers the result for the last object. One from the API server is replaced when it changes, and never edited. */
export function memoizeLast<K extends object, T>(compute: (object: K) => T): (object: K) => T {
  let last: { object: K; result: T } | undefined;
  return (object) => {
    if (last?.object !== object) last = { object, result: compute(object) };
    return last.result;
  };
}
