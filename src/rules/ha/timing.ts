import type { Orders } from "../../wire/input.ts";

/** A primary that nobody has confirmed for this long stops. Under `Async`, an election waits it out. */
export const FENCE_AFTER_MS = 5000;
/** Covers the time that a primary takes to notice and to stop. */
export const FENCE_MARGIN_MS = 1500;
/** How long a member waits for peers that are about to speak, before it acts without them. */
export const GRACE_MS = 750;
/** When all members start together, the primary has this long to be heard, and then as long to show health. */
export const COLD_START_MS = 15_000;
/** How long a primary's agent has to start again beside its running Postgres. Under a low CPU limit that takes seconds. */
export const AGENT_RESTART_MS = 10_000;
/** A postmaster that answers no connection for this long is killed, even if nobody can replace it. */
export const HUNG_AFTER_MS = 10_000;
/** How long a successor waits for the old primary to stop, and how long the shutdown of a standby may stand still. */
export const SHUTDOWN_DEADLINE_MS = 20_000;
/** How long the candidate has to take over, once the old primary's last position is recorded. */
export const TAKEOVER_DEADLINE_MS = 2000;
/** A standby that neither streams nor replays for this long, beside a healthy primary, is restarted once. */
export const STUCK_AFTER_MS = 20_000;
/** A standby is behind once WAL has waited this long for its replay. By default, no reader holds that up any longer. */
export const BEHIND_AFTER_MS = 30_000;
/** kube-proxy holds back a change of endpoints that follows another within a second. */
export const ENDPOINTS_SETTLE_MS = 1200;
/** The record is read this often even when nothing suggests a change, in case the watch has gone silent. */
export const REREAD_AFTER_MS = 30_000;

export function heartbeatInterval({ detectAfterMs }: Orders): number {
  return Math.min(500, detectAfterMs / 6);
}

/** The pause before another try at something that has failed `failures` times in a row. */
export function backoff(failures: number): number {
  return Math.min(30_000, 100 * 2 ** (failures - 1));
}
