import { act, listed, type Write } from "../../finding.ts";
import { unsettled } from "../../members/gate.ts";
import { keptByUpgrade, strays } from "../former-version.ts";
import { complete, type OptionsOf, type Verb } from "../verb.ts";

export const finishUpgrade: Verb<OptionsOf<"finishUpgrade">> = {
  // The way back is not given up while a rollout or a rebuild has yet to show that the new members work.
  locks: () => ["data", "members"],
  advance({ view }) {
    if (!view.memo.upgrade) return complete(`No major upgrade is left to finish${strays(view)}`);
    const claims = keptByUpgrade(view).map(({ metadata }) => metadata);
    const writes = claims.map((target): Write => ({ verb: "delete", kind: "claims", target }));
    const message = `Deleting the volumes from before the upgrade: ${listed(claims)}`;
    const drop = act("FinishingUpgrade", message, { writes, remember: (memo) => ({ ...memo, upgrade: undefined }) });
    return { phase: "Running", message: "", finding: unsettled(view) ?? drop };
  },
};
