// The volumes from before a major upgrade, until the cluster goes back to them or they are deleted.
import { labels } from "../../../api/names.ts";
import type { Claim } from "../../../api/resources.ts";
import { listed } from "../finding.ts";
import { formerClaims } from "../members/members.ts";
import type { View } from "../view.ts";

/** A restore may have set other PVCs aside, and those are a person's to delete. */
export const keptByUpgrade = (view: View): Claim[] =>
  formerClaims(view).filter(({ metadata }) => view.state.upgrade?.claims.includes(metadata.name));

/** A sentence to append that names such PVCs, if there are any. */
export function strays(view: View): string {
  // What the last cutover did not keep goes by itself, once the new primary serves.
  const { superseded = [], keeps } = view.record?.succession ?? {};
  const claims = formerClaims(view)
    .map(({ metadata }) => metadata)
    .filter(({ name, labels: own }) => keeps || !superseded.includes(own?.[labels.member] ?? name));
  return claims.length > 0 ? `. These PVCs hold earlier data, and stay until you delete them: ${listed(claims)}` : "";
}
