// Passes PgBouncer's log on as JSON.
import { log } from "../system/log.ts";

const LEVELS: Record<string, "warn" | "error" | undefined> = { WARNING: "warn", ERROR: "error", FATAL: "error" };

export function relay(line: string): void {
  const [, severity = "", message = line] = /^\S+ \S+ \S+ \[\d+\] (\w+) (.*)$/.exec(line) ?? [];
  log[LEVELS[severity] ?? "info"]({ logger: "pgbouncer" }, message);
}
