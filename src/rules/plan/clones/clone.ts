// What a cluster with `bootstrap.clone` is told, and what it says of itself.
import type { CloneStatus } from "../../../api/clones.ts";
import type { CloneInput } from "../../../wire/cloning.ts";
import { bootstrapReportOf, requestOf } from "../backups/bootstrap.ts";
import { presentInput } from "../configuration.ts";
import type { Stall, Wait } from "../finding.ts";
import { neededOf } from "../snapshots/origins.ts";
import type { View } from "../view.ts";
import { admittedClones, cloneSourceOf, titleOf } from "./access.ts";
import { expiryOf } from "./expiry.ts";

function phaseOf(view: View): CloneStatus["phase"] {
  if (view.record !== undefined || view.members.some(({ notes }) => notes.joined)) return "Complete";
  const report = bootstrapReportOf(view);
  return report?.copied && report.request === requestOf(view.cluster) ? "Preparing" : "Copying";
}

export function cloneInputOf(view: View): CloneInput | undefined {
  const source = cloneSourceOf(view.cluster);
  if (!source || phaseOf(view) === "Complete") return undefined;
  const access = phaseOf(view) === "Copying" ? (view.cloneAccess ?? presentInput(view)?.clone) : undefined;
  return {
    request: requestOf(view.cluster),
    source: titleOf(source),
    time: view.spec.bootstrap?.clone?.time,
    stream: access?.stream,
  };
}

/** The names in the certificates of the clones that may read this cluster's primary now. */
export function cloneIdentitiesOf(view: View): string[] | undefined {
  if (!view.clones) return presentInput(view)?.cloneIdentities;
  const identities = admittedClones(view).flatMap(({ identity, moment }) => (moment ? [] : identity));
  return identities.length > 0 ? identities : undefined;
}

export const awaitAccess = (view: View): Stall | Wait | undefined =>
  phaseOf(view) === "Copying" ? view.cloneAccess?.obstacle : undefined;

export function cloneStatusOf(view: View): CloneStatus | undefined {
  const [source, expiry] = [cloneSourceOf(view.cluster), expiryOf(view.cluster)];
  const expiresAt = expiry === undefined ? undefined : new Date(expiry).toISOString();
  const [snapshot] = source ? neededOf(view, source.name) : [];
  return source && { source: titleOf(source), phase: phaseOf(view), snapshot, expiresAt };
}
