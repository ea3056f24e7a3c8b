import { setTimeout as sleep } from "node:timers/promises";

export interface Patience {
  seconds?: number;
  /** The log that would explain a failure. */
  log?: string;
  /** Says what was seen instead. */
  explain?: () => string;
}

/** Polls, ever less eagerly, until `probe` gives something other than false or undefined. */
export async function waitFor<T>(
  what: string,
  probe: () => T | false | undefined | Promise<T | false | undefined>,
  { seconds = 30, log, explain }: Patience = {},
): Promise<T> {
  const deadline = performance.now() + seconds * 1000;
  for (let pause = 5; performance.now() < deadline; pause = Math.min(pause * 1.5, 250)) {
    const result = await probe();
    if (result !== false && result !== undefined) return result;
    await sleep(pause);
  }
  const sentences = [`Waited ${seconds} s in vain for ${what}.`, explain?.(), log && `See ${log}.`];
  throw new Error(sentences.filter(Boolean).join(" "));
}
