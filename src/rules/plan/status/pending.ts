// The changes that await a restart, as a status lists them.
import type { PendingChange } from "../../../api/cluster-status.ts";
import { pendingUpdates, permission } from "../rollout/rollout.ts";
import type { View } from "../view.ts";

export function pendingChanges(view: View): PendingChange[] {
  const lacks = [
    ...pendingUpdates(view).flatMap(({ member, changes }) => changes.map((what) => ({ what, member }))),
    ...view.members.flatMap((member) => {
      const what = member.misfit;
      return what ? [{ what, member }] : [];
    }),
  ];
  return [...new Set(lacks.map(({ what }) => what))].map((what) => ({
    what,
    members: lacks
      .filter((lack) => lack.what === what)
      .map(({ member }) => member.name)
      .sort(),
    why: whyPending(view),
  }));
}

function whyPending(view: View): string {
  if (view.spec.paused) return "the cluster is paused";
  const allowed = permission(view);
  if (allowed.kind === "granted") return "members are updated one at a time";
  return allowed.kind === "wait" ? `it waits for ${allowed.what}` : allowed.cause;
}
