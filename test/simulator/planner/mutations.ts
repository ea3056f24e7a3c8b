// Each takes one rule out of the planner. A simulator that did not notice would prove nothing about it.
import { edit, type Edit } from "../load.ts";
import type { Property } from "./model/world.ts";
import type { PlotName } from "./plots.ts";

interface Mutation {
  edits: Edit[];
  breaks: Property;
  /** Where to look. */
  plot: PlotName;
}

export const mutations: Record<string, Mutation> = {
  "the-gate": {
    plot: "the pods of three members are replaced",
    breaks: "gate",
    edits: [edit("members/gate.ts", "unsettled(view) ?? othersAbsent(view, member) ?? afterRouteMoved(view) ?? ", "")],
  },
  "reading-the-route": {
    plot: "the primary's pod is deleted while routes do not follow",
    breaks: "honesty",
    edits: [edit("status/verdicts.ts", "routeVerdict(view) ?? ", "")],
  },
  "leaving-the-sync-set-first": {
    plot: "a member leaves while the primary's agent is slow",
    breaks: "exposure",
    edits: [edit("members/roster.ts", " && !record.sync.members.includes(member)", "")],
  },
  "waiting-for-a-member-that-is-down": {
    plot: "a standby dies, and then the pods are to be replaced",
    breaks: "gate",
    edits: [edit("members/gate.ts", "others.find((other) => !other.healthy && !isAsSlow(other))", "undefined")],
  },
  "keeping-what-a-restore-may-lack": {
    plot: "the primary's agent hangs while a restore stops it",
    breaks: "loss",
    edits: [edit("operations/verbs/restore.ts", "keepsAll(options) && !hasAll", "false")],
  },
  "keeping-the-former-version": {
    plot: "the operator keeps dying while an upgrade is finished",
    breaks: "loss",
    edits: [edit("operations/verbs/major-upgrade.ts", "keeps: true", "keeps: false")],
  },
  "keeping-the-pod-of-a-deleted-pvc": {
    plot: "a single instance's PVC is deleted, and it is told to hibernate",
    breaks: "loss",
    edits: [edit("lifecycle/reconcile.ts", "if (!isClaimDeleted(instance))", "if (true)")],
  },
  "keeping-a-lost-copy": {
    plot: "the only copy of a repository loses its node",
    breaks: "loss",
    edits: [edit("backups/surplus.ts", "from < soleSince", "true")],
  },
  "the-update-policy": {
    plot: "a change waits under Manual",
    breaks: "needless",
    edits: [edit("rollout/rollout.ts", 'policy === "Manual"', "false")],
  },
  "distrust-of-a-last-report": {
    plot: "a standby dies, and then the pods are to be replaced",
    breaks: "gate",
    edits: [edit("members/members.ts", "serving?.streaming.includes(member.name) ??", "true ??")],
  },
  "awaiting-a-rebuild": {
    plot: "a standby is rebuilt by a slow agent",
    breaks: "honesty",
    edits: [edit("operations/verbs/rebuild.ts", "if (rebuilt && member.healthy)", "if (member.healthy)")],
  },
  "replacing-an-ended-pod": {
    plot: "the kubelet never restarts a single instance",
    breaks: "liveness",
    edits: [edit("members/repair.ts", "replaceEnded(view, member, pod) ??", "")],
  },
};
