// Each takes one rule out of the production source. A simulator that did not notice would prove nothing about it.
import type { Property } from "./checks/violation.ts";
import type { Edit } from "./load.ts";

interface Mutation {
  edits: Edit[];
  /** What must break. A rule that guards data is not shown to be needed by a mere outage. */
  breaks: Property[];
}

const DATA: Property[] = ["loss", "divergence", "exposure"];

const edit = (file: string, find: string, replace: string): Edit => ({ file, find, replace });
const without = (breaks: Property[], ...edits: Edit[]): Mutation => ({ breaks, edits });

export const mutations: Record<string, Mutation> = {
  "detaching-first": without(DATA, edit("members.ts", " && postgres.detached ?", " ?")),
  "the-floor": without(DATA, edit("proof.ts", "  if (!reaches(position, record.floor)) return undefined;", "")),
  "the-former-primary-standing": without(
    ["liveness"],
    edit("proof.ts", "const former = formerPosition(election);", "const former = undefined;"),
    edit("proof.ts", "stands && position &&", "stands && member !== election.lead.former && position &&"),
  ),
  "timelines-in-the-comparison": without(DATA, edit("lineage.ts", "a.timeline - b.timeline || ", "")),
  "a-fresh-timeline-number": without(
    DATA,
    edit("lineage.ts", "Math.max(record.timeline, from.timeline) + 1", "from.timeline + 1"),
    edit("lineage.ts", "lineage.find(", "lineage.findLast("),
    edit("record.ts", " || next.timeline < known.timeline", ""),
  ),
  "confirming-the-reload": without(
    DATA,
    edit("sync-change.ts", "if (!view.confirmed) {", "if (false) {"),
    edit("sync-change.ts", "const { floor } = view.confirmed;", "const floor = primary.position;"),
  ),
  "a-new-serial-when-weakening": without(
    DATA,
    edit("sync-change.ts", " && view.api.wroteSerial === record.serial", ""),
  ),
  "return-by-election-only": without(
    DATA,
    edit(
      "handover.ts",
      "  if (waited >= (lead.end",
      `  if (waited >= TAKEOVER_DEADLINE_MS && postgres.state === "stopped" && canVote(view)) {
         return step({ kind: "start", as: "primary" }, "the deadline has passed");
       }
       if (postgres.state === "stopped" && waited >= (lead.end`,
    ),
  ),
  "no-vote-after-repair": without(
    DATA,
    edit("standby.ts", "if (probation.until && reaches(standby.position, probation.until)) {", "if (true) {"),
  ),

  "a-quorum-of-reports": without(DATA, edit("proof.ts", "overtaken.length >= votesNeeded(record.sync)", "true")),
  "a-sync-set-on-standbys": without(
    DATA,
    edit("decide.ts", "unsatisfiable(view.self)", "{ members: [], required: 0 }"),
  ),
  "stopping-a-deposed-winner": without(
    DATA,
    edit("decide.ts", "deposed && !hasWrittenItsLast(view.postgres)", "false"),
  ),
  "everyone-in-a-rebuild": without(
    DATA,
    edit("proof.ts", "if (lead.rebuild) return rebuildProof(election, position);", ""),
  ),
  "heeding-a-peer-that-is-ahead": without(["rules"], edit("record.ts", " && !isPeerAhead(view);", ";")),

  suspicion: without(["liveness"], edit("suspicion.ts", "if (!suspects(view, record)) return false;", "return false;")),
  "agreement-on-suspicion": without(
    ["disruption"],
    edit("suspicion.ts", "heartbeat?.suspects && heartbeat.epoch === record.epoch", "true"),
  ),
  "flushing-as-part-of-health": without(
    ["disruption"],
    edit("outputs.ts", "Math.min(view.times.answered, view.times.flushed)", "view.times.answered"),
  ),
  "self-fencing": without(["staleness"], edit("fencing.ts", "askingFor) >= FENCE_AFTER_MS", "askingFor) < 0")),
  "confirmation-by-standbys": without(
    ["disruption"],
    edit("fencing.ts", "byApi, confirmedByStandbysAt(view, record),", "byApi,"),
  ),
  "the-asynchronous-wait": without(["staleness"], edit("proof.ts", "election.fenceTimePassed ?", "true ?")),
  "a-quorum-for-protection": without(
    ["protection"],
    edit("outputs.ts", "hasFloor && couldElect(record, sound)", "true"),
  ),
};
