// How a planned stop is kept short and clean. After a shutdown that is cut short, Postgres recovers as from a crash,
// and empties every unlogged table.
import { waitMs } from "../../wire/waits.ts";
import { step, task, waitFor, type Decision, type Outlook } from "./decision.ts";
import { signOfReplacement } from "./fencing.ts";
import { answers, isAvailable, isFenced, leadingPostgres, leads, others, pendingRestart } from "./members.ts";
import { couldElect } from "./suspicion.ts";
import { SHUTDOWN_DEADLINE_MS } from "./timing.ts";
import type { View } from "./view.ts";

/** After this, a checkpoint no longer tells how much the shutdown will have to write. */
export const CHECKPOINT_FRESH_MS = 2000;
const QUICK_CHECKPOINT_MS = 1000;
const LONG_CHECKPOINT_MS = 30_000;
/** Under steady writes no checkpoint is quick. Another is worth it only while each is this much shorter than the last. */
const CHECKPOINT_GAIN = 0.75;
/** How long the shutdown of a primary that nobody is to succeed may stand still. A kill gains little, and costs data. */
const LONE_SHUTDOWN_STALL_MS = 300_000;

/** These waits end by themselves when they stop advancing, so it takes very long for one to need a person. */
export const whileItAdvances = (member: string, next: string): Outlook => ({
  next,
  patienceMs: 6 * 3_600_000,
  remedy: `read the log of pod ${member}, and check the speed of its volume`,
});

/** Whether a checkpoint has lasted long enough to be the reason for a wait, and still wrote a moment ago. */
export function isCheckpointing({ now, times, task, checkpoints, orders }: View): boolean {
  const lastMs = Number.isFinite(checkpoints.lastMs) ? checkpoints.lastMs : 0;
  const isLong = Math.max(task ? now - times.task : 0, lastMs) > LONG_CHECKPOINT_MS;
  return isLong && now - times.wrote <= waitMs(orders.waits, "stuckCheckpoint");
}

/** The next move towards a shutdown that has little to write, while the primary still serves. */
export function checkpointFirst(view: View, forSwitchover = false): Decision | undefined {
  const { now, times, checkpoints, failures } = view;
  if (!leadingPostgres(view)) return undefined;
  if (view.task) {
    const stalled = now - Math.max(times.task, times.wrote) > waitMs(view.orders.waits, "stuckCheckpoint");
    return stalled ? undefined : waitFor("a checkpoint to finish", whileItAdvances(view.self, "then Postgres stops"));
  }
  if (now - (failures.checkpoint?.at ?? -Infinity) <= CHECKPOINT_FRESH_MS) return undefined;
  const checkpoint = { kind: "checkpoint", closesSegment: forSwitchover } as const;
  if (now - times.checkpoint > CHECKPOINT_FRESH_MS)
    return task(checkpoint, "a checkpoint now keeps the shutdown short");
  const { lastMs, previousMs } = checkpoints;
  if (lastMs <= QUICK_CHECKPOINT_MS || lastMs > CHECKPOINT_GAIN * previousMs) return undefined;
  return task(checkpoint, "the last checkpoint was slow, so much may have been written meanwhile");
}

/** A postmaster answers connections while it shuts down, if only to refuse them. So no standby takes over by itself. */
export function killIfShutdownStalls(view: View): Decision | undefined {
  const { postgres, stored, now, times } = view;
  if (postgres.state !== "stopping") return undefined;
  const { record } = stored;
  const isWriting = record !== undefined && leads(view) && !postgres.end;
  // A postmaster that hangs has not told its sessions to end.
  const replaced = isWriting && !record.standby && !answers(view) ? signOfReplacement(view, record) : undefined;
  if (replaced) return step({ kind: "kill" }, replaced);
  const voters = others(view).filter((member) => isAvailable(view, member));
  const isReplaceable = isWriting && couldElect(record, voters);
  // Only after a restart does it lead again. Otherwise its unlogged rows are lost however it stops.
  if (isReplaceable && !pendingRestart(view) && now - times.postgres > SHUTDOWN_DEADLINE_MS) {
    return step({ kind: "kill" }, "the shutdown takes too long, and a standby could take over");
  }
  const idle = now - Math.max(times.postgres, times.wrote, times.awake);
  const isLone = isWriting && !isReplaceable && record.lead.kind === "primary";
  const stalled = idle > (isLone ? LONE_SHUTDOWN_STALL_MS : SHUTDOWN_DEADLINE_MS);
  return stalled ? step({ kind: "kill" }, "the shutdown has stopped making progress") : undefined;
}

/** Whether this member is fenced, and is still getting somewhere with its stop. */
export function isStoppingCleanly(view: View): boolean {
  const { self, postgres, now, times, failures } = view;
  const idle = now - Math.max(times.ordered, times.postgres, times.wrote);
  return isFenced(view, self) && postgres.state !== "stopped" && !failures.kill && idle <= LONE_SHUTDOWN_STALL_MS;
}
