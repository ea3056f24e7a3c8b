import { pino } from "pino";

/** One JSON object per line, on standard output. */
export const log = pino({
  base: undefined,
  timestamp: pino.stdTimeFunctions.isoTime,
  formatters: { level: (level) => ({ level }) },
});

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

const REPEAT_AFTER_MS = 60_000;
const REMEMBERED = 100;
const saidAt = new Map<string, number>();

/** Whatever is retried several times a second would otherwise drown the rest. */
export function isRepetition(message: string): boolean {
  const now = performance.now();
  if (now - (saidAt.get(message) ?? -Infinity) < REPEAT_AFTER_MS) return true;
  if (saidAt.size >= REMEMBERED) saidAt.clear();
  saidAt.set(message, now);
  return false;
}

export function warn(what: string, error?: unknown): void {
  const message = error === undefined ? what : `${what}: ${messageOf(error)}`;
  if (!isRepetition(message)) log.warn(message);
}
