import { isOnItsWay } from "../../extensions/reconcile.ts";
import { EXTENSIONS_PROTOCOL } from "../../extensions/standing.ts";
import { checkProtocol } from "../../protocol.ts";
import { followTask } from "../maintenance.ts";
import type { OptionsOf, Verb } from "../verb.ts";
import { refusedBy } from "../admission.ts";

export const repack: Verb<OptionsOf<"repack">> = {
  locks: () => ["maintenance"],
  refusal: (view) => refusedBy(checkProtocol(EXTENSIONS_PROTOCOL, view, "to repack")),
  advance: (running) =>
    isOnItsWay(running.view, /repack/)
      ? { phase: "Running", message: "Waiting for the primary to get pg_repack" }
      : followTask(running),
  // One edit may bring both pg_repack and this operation.
  task({ view, options: { databases, tables }, run }) {
    return isOnItsWay(view, /repack/) ? undefined : { kind: "repack", id: run.uid, databases, tables };
  },
};
