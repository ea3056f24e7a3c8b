// When things last happened, for a process that has only just begun.
import type { Times } from "./view.ts";

export const NEVER = -Infinity;

export function timesAtBirth(now: number): Times {
  return {
    promoted: NEVER,
    answered: NEVER,
    flushed: NEVER,
    checkpoint: NEVER,
    restart: NEVER,
    born: now,
    awake: now,
    epoch: now,
    lead: now,
    postgres: now,
    started: now,
    progress: now,
    coldStart: now,
    streamed: NEVER,
    input: now,
    ordered: now,
    task: NEVER,
    wrote: NEVER,
    resized: NEVER,
    recovered: NEVER,
    unstalled: NEVER,
    unrouted: NEVER,
    confirmed: NEVER,
    ballot: NEVER,
    fed: now,
    commit: now,
  };
}
