// What happens when there is no record: a cluster's first one, and one that was deleted or put back.
import type { ClusterRecord } from "../../wire/record.ts";
import { SOURCE, SOURCE_BACKUPS } from "../../wire/stored.ts";
import { NOWHERE } from "./lineage.ts";
import { awaitSource, copiesBackups } from "./source-repair.ts";
import { sighted } from "./source.ts";
import { step, task, waitFor, write, type Decision } from "./decision.ts";
import { forcedOrder } from "./election.ts";
import { listed, others, unreachable } from "./members.ts";
import { apiServer, bringBack, primaryToLead, readTheLog } from "./outlooks.ts";
import {
  isAbsenteeAhead,
  isPeerAhead,
  isRecordCurrent,
  openElection,
  recordIn,
  siteStage,
  withRoom,
} from "./record.ts";
import { firstSyncSet, NONE } from "./sync-set.ts";
import type { View } from "./view.ts";

/** For a member that has never seen a record. */
export function decideWithoutRecord(view: View): Decision {
  const { object, inDoubt } = view.api;
  if (!object || inDoubt) return waitFor("the failover state", apiServer);
  if (object.firstMember === undefined || isPeerAhead(view)) return awaitRebuild(view, object.uid);
  if (object.firstMember !== view.self)
    return waitFor(`${object.firstMember} to bootstrap the cluster`, primaryToLead(object.firstMember));

  if (view.orders.source ?? view.stored.probation) return beginStandbyCluster(view, object.uid);

  const outlook = readTheLog(view.self, "then the first member becomes the primary");
  if (view.task) return waitFor("its data directory to be filled", outlook);
  if (view.systemId === undefined || view.stored.repair === "initdb") {
    return task({ kind: "initdb", before: { repair: "initdb" } }, "the cluster is new");
  }
  const first = firstRecord(view, object.uid);
  return first ? write(first) : waitFor("the data directory to be readable", outlook);
}

/** The first record may be lost before any member has stored it. Only a person can tell that no other member has led. */
function awaitRebuild(view: View, home: string): Decision {
  const what = "a member with data to rebuild the lost failover state";
  const { repair, probation } = view.stored;
  const first = isPeerAhead(view) || repair || probation ? undefined : firstRecord(view, home);
  if (!first) return waitFor(what, bringBack(others(view), "then this member is cloned"));
  if (forcedOrder(view, first)) return rebuildRecord(view, first);
  return waitFor(what, {
    next: "the data here is left as it is",
    patienceMs: 60_000,
    remedy: `if no other member has data, \`howdah failover --to ${view.self} --accept-data-loss\` promotes this one`,
  });
}

/** The record with which this member would begin a cluster, if it has readable data. */
function firstRecord(view: View, home: string): ClusterRecord | undefined {
  const position = view.postgres.state === "stopped" ? view.postgres.position : undefined;
  if (!position || view.systemId === undefined) return undefined;
  return {
    format: 1,
    home,
    serial: 1,
    epoch: 1,
    lead: { kind: "primary", member: view.self },
    reason: `${view.self} bootstrapped the cluster`,
    sync: firstSyncSet(view, []),
    async: view.orders.durability === "Async",
    floor: position,
    systemId: view.systemId,
    timeline: position.timeline,
    lineage: [],
  };
}

/** The first member copies the source, unless it has a copy. */
function beginStandbyCluster(view: View, home: string): Decision {
  const { self, systemId, postgres } = view;
  const { seen } = view.source;
  const outlook = readTheLog(self, "then this member becomes the standby leader", 24 * 60);
  if (view.task) return waitFor("the copy of the source to finish", outlook);
  if (postgres.state !== "stopped") return step({ kind: "kill" }, "this member's WAL position must be known");
  if (systemId === undefined || !postgres.position || view.stored.repair) {
    const source = sighted(view);
    if (!source && !copiesBackups(view)) return awaitSource("the cluster is new");
    const before = { repair: "clone", probation: { timeline: source?.position.timeline ?? 0 } } as const;
    return task({ kind: "clone", source: source ? SOURCE : SOURCE_BACKUPS, before }, "the cluster is new");
  }
  return write({
    ...{ format: 2, home, serial: 1, epoch: 1, systemId },
    lead: { kind: "primary", member: self },
    reason: `${self} has a copy of the source`,
    ...{ sync: NONE, async: true, floor: NOWHERE, timeline: postgres.position.timeline, lineage: [] },
    standby: { since: 1 },
    site: { id: home, token: seen?.systemId === systemId ? seen.site?.token : undefined },
  });
}

/** Whether a read has shown that the API server's record does not come from the one on this member's disk, or an absent one's. */
export function isRecordLost(view: View): boolean {
  return view.stored.record !== undefined && !view.api.inDoubt && (!isRecordCurrent(view) || isAbsenteeAhead(view));
}

/**
 * Opens the election that rebuilds a lost record, above all that this member has seen. A member that has seen more
 * finds that lost in turn and raises it, before it votes. The election stops everyone and needs everyone, so it
 * is not opened while a member is away: until then nobody can be elected, and the primary may go on.
 */
export function rebuildRecord(view: View, known: ClusterRecord): Decision {
  const { object } = view.api;
  if (!object) {
    const remedy = "check that the operator runs: it recreates the failover state's ConfigMap";
    return waitFor("the failover state's ConfigMap", {
      next: "then the members rebuild the failover state",
      patienceMs: 60_000,
      remedy,
    });
  }
  const seen = recordIn(object);
  const raises = seen?.lead.kind === "election" && seen.lead.rebuild && !isRecordCurrent(view);
  const forced = forcedOrder(view, known) !== undefined;
  const away = unreachable(view);
  if (away.length > 0 && !raises && !forced) {
    const next = "until then there is no failover";
    return waitFor(`${listed(away)}, to rebuild the lost failover state`, bringBack(away, next));
  }

  const found = object.record?.systemId === known.systemId ? object.record : known;
  const base: ClusterRecord = {
    ...((siteStage(found) - siteStage(known) || found.serial - known.serial) > 0 ? found : known),
    home: object.uid,
    serial: Math.max(found.serial, known.serial),
    epoch: Math.max(found.epoch, known.epoch),
    timeline: Math.max(found.timeline, known.timeline),
  };
  return write(openElection(view, forced ? withRoom(base) : base, "the failover state was lost", true));
}
