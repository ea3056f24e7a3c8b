import { DAY, listed, readTheLog, THEN_STALLED, waitFor, type Wait } from "../finding.ts";
import { isAwake, type Member } from "./members.ts";

/** A stop that an agent has taken up is not held to the clock. The agent gives it up if it stops advancing. */
export function awaitCleanStop(members: Member[]): Wait | undefined {
  const stopping = members.filter((member) => isAwake(member) && member.report?.stopping);
  if (!stopping[0]) return undefined;
  const terms = { key: "stopping", patienceMs: DAY, next: THEN_STALLED, remedy: readTheLog(stopping[0].name) };
  return waitFor(`Postgres to stop on ${listed(stopping)}`, terms);
}
