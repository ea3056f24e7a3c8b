import type { Metadata } from "../../../../api/resources.ts";
import { recordedPrimary } from "../../../../wire/record.ts";
import { act, listed, type Act, type Write } from "../../finding.ts";
import { unsettled } from "../../members/gate.ts";
import { keptByUpgrade, strays } from "../former-version.ts";
import { complete, type OptionsOf, type Verb } from "../verb.ts";

export const finishUpgrade: Verb<OptionsOf<"finishUpgrade">> = {
  // The way back is not given up while a rollout or a rebuild has yet to show that the new members work.
  locks: () => ["data", "members"],
  advance({ view }) {
    const { upgrade } = view.state;
    if (!upgrade) return complete(`No major upgrade is left to finish${strays(view)}`);
    const claims = keptByUpgrade(view).map(({ metadata }) => metadata);
    // The state is stored before any other write, so it lists the PVCs until a later plan sees that all are deleted.
    const finding =
      claims.length > 0
        ? deletion(claims, recordedPrimary(upgrade.record))
        : act("FinishingUpgrade", "No volume from before the upgrade is left", {
            remember: (state) => ({ ...state, upgrade: undefined }),
          });
    return { phase: "Running", message: "", finding: unsettled(view) ?? finding };
  },
};

/** The old primary's PVC goes first: without it a rollback is refused, so none returns to members that are half gone. */
function deletion(claims: Metadata[], primary: string | undefined): Act {
  const writes = claims
    .toSorted((a, b) => Number(b.name === primary) - Number(a.name === primary))
    .map((target): Write => ({ verb: "delete", kind: "claims", target }));
  return act("FinishingUpgrade", `Deleting the volumes from before the upgrade: ${listed(claims)}`, { writes });
}
