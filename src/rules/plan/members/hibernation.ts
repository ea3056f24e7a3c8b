// Every member is fenced first, so that Postgres stops cleanly and nobody takes the primary's end for a failure.
import { waitMs } from "../../../wire/waits.ts";
import { listed, MINUTE, readTheLog, stall, THEN_STALLED, waitFor, type Finding } from "../finding.ts";
import { isAwake, isClaimDeleted } from "./members.ts";
import { awaitCleanStop } from "./stopping.ts";
import { isEnding } from "../pod-state.ts";
import { deletePod } from "./repair.ts";
import type { View } from "../view.ts";

export function hibernate({ everyone, members, memo, now, waits }: View): Finding[] {
  const since = memo.hibernatingSince ?? now;
  const awake = members.filter(isAwake);
  const clean = awaitCleanStop(members);
  if (clean) return [clean];
  const patienceMs = waitMs(waits, "hibernation");
  if (awake[0] && now < since + patienceMs) {
    const terms = { key: "hibernate", since, patienceMs, remedy: readTheLog(awake[0].name) };
    return [waitFor(`Postgres to stop on ${listed(awake)}`, { ...terms, next: "the pods are deleted all the same" })];
  }
  return everyone.flatMap((member): Finding[] => {
    const { pod, name } = member;
    if (!pod) return [];
    if (isClaimDeleted(member)) {
      const cause = `claim ${name} has been deleted, and its data would go with its pod`;
      return [stall("ClaimDeleted", cause, "set spec.hibernate to false until the member has moved to a new volume")];
    }
    if (!isEnding(pod)) return [deletePod(member, "Hibernating", `Deleting pod ${name}; its volume is kept`)];
    const terms = { key: `ending/${name}`, patienceMs: 5 * MINUTE, next: THEN_STALLED };
    return [waitFor(`pod ${name} to end`, { ...terms, remedy: "check that its node runs" })];
  });
}
