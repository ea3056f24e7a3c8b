// What is owed to, and despite, a standby that replays slowly.
import type { Step, Task } from "../../../src/rules/ha/decision.ts";
import type { Member } from "../model/member.ts";
import { contains } from "../model/wal.ts";
import type { World } from "../model/world.ts";

/** Well over what the rules may overlook. */
const LONG_BACKLOG_BYTES = 24 * 2 ** 20;

/** Any other fault could excuse a choice, by hiding a ballot or by breaking a stream. */
function isOnlyReplaySlow({ scenario: { faults, reloadMs, early } }: World): boolean {
  const [other, ...more] = faults.filter(({ kind }) => kind !== "slow-replay" && kind !== "bulk-load");
  const endsPrimary = other?.who === "primary" && ["kill-postgres", "power-off", "terminate"].includes(other.kind);
  return endsPrimary && more.length === 0 && reloadMs <= 30 && !early;
}

/** Call as `member` begins an action. */
export function checkLaggard(world: World, member: Member, action: Step | Task) {
  const { data, name, server } = member;
  if (server?.state !== "standby" || server.backlog < LONG_BACKLOG_BYTES || !isOnlyReplaySlow(world)) return;
  if (action.kind === "shutDown") world.fail("disruption", `${name} was restarted while it replayed steadily`);
  if (action.kind !== "write" || action.record.lead.kind !== "primary") return;

  // Whatever proves the claimant proves a member that has all its WAL.
  const rival = world.members.find(
    ({ server }) => server?.state === "standby" && server.backlog === 0 && contains(server.data.flushed, data!.flushed),
  );
  if (rival) world.fail("disruption", `${name} claims the lead with a backlog, though ${rival.name} has none`);
}
