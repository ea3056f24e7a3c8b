// What the leader of a standby cluster does. It stays in recovery, alone reads from the source, and feeds the others.
import type { Position } from "../../wire/position.ts";
import type { ClusterRecord } from "../../wire/record.ts";
import { SOURCE } from "../../wire/stored.ts";
import { rest, step, store, task, waitFor, write, type Decision } from "./decision.ts";
import { firstPossible, route, switchover } from "./duties.ts";
import { ancestryOf, compare, NOWHERE, reaches, recordedAs } from "./lineage.ts";
import { isAvailable, others, reachable, relayingPostgres, runningRepair } from "./members.ts";
import { readTheLog } from "./outlooks.ts";
import { promote } from "./promotion.ts";
import { amend, canWrite, openElection } from "./record.ts";
import { endProbation } from "./repair.ts";
import { keepToken } from "./sites.ts";
import { archiveAnswers, archiveSupplies } from "./source-archive.ts";
import { obstacleToFollowing, reasonToCopy, repairFromSource, restartIfUnfed } from "./source-repair.ts";
import { mayAttach, ownSource, reusesTimeline } from "./source.ts";
import { GRACE_MS } from "./timing.ts";
import type { Feeder, RunningStandby, View } from "./view.ts";

/** A restartpoint needs a checkpoint of the source's, which may be long in coming. */
const RESTARTPOINT_PAUSE_MS = 2000;

export function decideAsStandbyLeader(view: View, record: ClusterRecord): Decision {
  const { postgres, stored, self } = view;
  if (runningRepair(view))
    return waitFor(`its ${view.task} to finish`, readTheLog(self, "then this member follows the source", 24 * 60));
  const repair = stepDown(view, record) ?? repairFromSource(view, record) ?? restartIfUnfed(view, record);
  if (repair) return repair;

  if (!stored.upstream && mayAttach(view, record)) return store({ upstream: SOURCE }, "this member follows the source");
  if (stored.upstream && reusesTimeline(view, record))
    return store({ upstream: undefined }, `the source has another timeline ${record.timeline}`);
  if (postgres.state === "stopped" && postgres.position) {
    // A start would only delay a rewind, and its restartpoints remove the WAL for one.
    if (awaitsFirstLook(view)) return waitFor("a check of the source", readTheLog(self, "then Postgres starts"));
    return step({ kind: "start", as: "standby", position: postgres.position }, "this member is the standby leader");
  }
  if (postgres.state !== "standby")
    return waitFor("Postgres to answer queries", readTheLog(self, "then this member is the standby leader", 60));
  if (stored.probation) return endProbation(view, "the copy of the source is consistent");

  const relay = relayingPostgres(view);
  const duties = [
    recordTimeline(view, record, postgres),
    relay && promote(view, record, relay),
    route(view),
    keepToken(view, record),
    recordLogin(view, record),
    relay && switchover(view, record, relay),
    relay && firstRestartpoint(view, relay),
    // What a forced promotion waits for matters more than why the source cannot be followed.
    view.orders.promote ? undefined : obstacleToFollowing(view, record),
  ];
  return firstPossible(view, duties) ?? rest("this member is the standby leader");
}

/** Not after a planned demotion, when the other site waits for this start. */
function awaitsFirstLook({ source, times, now, orders, stored }: View): boolean {
  const isUnseen = orders.source !== undefined && source.lookedAt < times.born;
  return isUnseen && now - times.born < 4 * GRACE_MS && !stored.record?.site?.token?.end;
}

/** Another member leads if this one has no data, or if that one has WAL which the source cannot give. */
function stepDown(view: View, record: ClusterRecord): Decision | undefined {
  const { postgres, now, times, source, self } = view;
  const best = (position = NOWHERE): string | undefined =>
    others(view).find((member) => {
      const holds = isAvailable(view, member) ? reachable(view, member)?.heartbeat.holds : undefined;
      return holds !== undefined && reaches(holds, record.floor) && !reaches(position, holds) && !canSupply(holds);
    });
  const seen = ownSource(view, record);
  const canSupply = (holds: Position): boolean =>
    postgres.state === "standby" &&
    (archiveSupplies(view, holds) || (seen !== undefined && (seen.writable || reaches(seen.position, holds))));
  if (!canWrite(view)) return undefined;

  // After a repair that was cut short, the others have the data that it was meant to replace.
  const isBroken =
    (reasonToCopy(view) !== undefined && !(view.stored.repair && (seen ?? archiveAnswers(view)))) || failsToStart(view);
  if (isBroken && best()) return write(openElection(view, record, `${self} has no data that starts`));
  const hasSettled = now - Math.max(times.fed, times.epoch) > 2 * GRACE_MS && source.lookedAt > times.epoch;
  const ahead = postgres.state === "standby" && hasSettled ? best(postgres.position) : undefined;
  return ahead === undefined ? undefined : write(openElection(view, record, `${ahead} has more WAL than ${self}`));
}

const failsToStart = ({ postgres, failures, times, stored }: View): boolean =>
  postgres.state === "stopped" && !stored.probation && (failures.start?.at ?? -Infinity) > times.epoch;

/** In a new epoch, so that each member looks whether its own WAL is on the way to that timeline. */
function recordTimeline(view: View, record: ClusterRecord, { position, relay }: RunningStandby): Decision | undefined {
  if (!relay) return undefined;
  const own = recordedAs({ timeline: position.timeline, history: relay.history });
  if (own.timeline === record.timeline && isKnown(own, record)) return undefined;
  const floor = own.timeline > record.floor.timeline ? NOWHERE : record.floor;
  const reason = `${view.self} follows the source on timeline ${own.timeline}`;
  return write(amend(record, { ...own, floor, epoch: record.epoch + 1, reason }));
}

const isKnown = ({ lineage }: Pick<ClusterRecord, "lineage">, record: ClusterRecord): boolean =>
  lineage.length === 0 || compare(lineage.at(-1)?.from ?? NOWHERE, ancestryOf(record).history.at(-1) ?? NOWHERE) === 0;

function recordLogin({ inspection }: View, record: ClusterRecord): Decision | undefined {
  const { standby } = record;
  if (!standby || !inspection) return undefined;
  const { login } = inspection;
  if (login?.user === standby.login?.user && login?.database === standby.login?.database) return undefined;
  return write(amend(record, { standby: { ...standby, login } }), `the members replicate as ${login?.user ?? "usual"}`);
}

function firstRestartpoint({ task: running, now, times }: View, relay: Feeder): Decision | undefined {
  if (relay.checkpointed || running || now - times.task < RESTARTPOINT_PAUSE_MS) return undefined;
  return task({ kind: "checkpoint" }, "no member can be rewound before the first restartpoint on this timeline");
}
