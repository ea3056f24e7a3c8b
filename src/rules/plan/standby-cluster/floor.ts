// How much of the source's WAL has reached this cluster. A member may be slow, restart or go, so the operator keeps it.
import { compare, reaches } from "../../ha/lineage.ts";
import type { Position } from "../../../wire/position.ts";
import type { Member } from "../members/members.ts";
import type { OperatorState } from "../operator-state.ts";
import type { View } from "../view.ts";

const NOWHERE: Position = { timeline: 0, lsn: 0 };

export const hasCopy = ({ lastReport, notes }: Member): boolean =>
  lastReport?.postgresVersion !== undefined || notes.joined === true;

function positionOf({ lastReport }: Member): Position | undefined {
  return lastReport?.following?.stopped?.position ?? lastReport?.following?.position;
}

/** The most advanced first. */
export function membersByPosition(members: Member[]): Member[] {
  return members.toSorted((a, b) => compare(positionOf(b) ?? NOWHERE, positionOf(a) ?? NOWHERE));
}

export function raisedFloor({ state: { floor, promotion }, everyone, firstMember }: View): OperatorState["floor"] {
  if (firstMember === undefined || everyone.length === 0) return undefined;
  // A member that was chosen may have begun a timeline of its own.
  const chosen = [promotion?.winner, ...(promotion?.abandoned ?? [])];
  const [member] = membersByPosition(everyone.filter(({ name }) => !chosen.includes(name)));
  const position = member && positionOf(member);
  return position && !reaches(floor?.position ?? NOWHERE, position) ? { member: member.name, position } : floor;
}

export function reachesFloor({ floor }: OperatorState, position: Position): boolean {
  return reaches(position, floor?.position ?? NOWHERE);
}

/** A member that was chosen may have begun a timeline, so the cluster can never be a standby cluster again. */
export const isPastReturn = (promotion: OperatorState["promotion"]): boolean =>
  promotion !== undefined && (promotion.winner !== undefined || promotion.abandoned.length > 0);
