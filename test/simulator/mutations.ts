// Each takes one rule out of the production source. A simulator that did not notice would prove nothing about it.
import type { Property } from "./checks/violation.ts";
import { edit, type Edit } from "./load.ts";
import type { PlotName } from "./plots.ts";

interface Mutation {
  edits: Edit[];
  /** What must break. A rule that guards data is not shown to be needed by a mere outage. */
  breaks: Property[];
  /** Where to look, if random faults would take long to find it. */
  plot?: PlotName;
}

const DATA: Property[] = ["loss", "divergence", "exposure"];

export const mutations: Record<string, Mutation> = {
  "detaching-first": {
    plot: "only the standbys lose sight of the primary",
    breaks: DATA,
    edits: [edit("members.ts", " && postgres.detached ?", " ?")],
  },
  "the-floor": {
    plot: "a winner dies while a standby lags",
    breaks: DATA,
    edits: [edit("proof.ts", "  if (!reaches(position, record.floor)) return undefined;", "")],
  },
  "the-former-primary-standing": {
    breaks: ["liveness"],
    edits: [
      edit("proof.ts", "const former = formerPosition(election);", "const former = undefined;"),
      edit("proof.ts", "stands && position &&", "stands && member !== election.lead.former && position &&"),
    ],
  },
  "timelines-in-the-comparison": {
    plot: "a deposed primary returns with the longest WAL",
    breaks: DATA,
    edits: [edit("lineage.ts", "a.timeline - b.timeline || ", "")],
  },
  "a-fresh-timeline-number": {
    breaks: DATA,
    edits: [
      edit("lineage.ts", "Math.max(record.timeline, from.timeline) + 1", "from.timeline + 1"),
      edit("record.ts", "next.timeline < known.timeline", "false"),
    ],
  },
  "confirming-the-reload": {
    breaks: DATA,
    edits: [
      edit("sync-change.ts", "if (!view.confirmed) {", "if (false) {"),
      edit("sync-change.ts", "const { floor } = view.confirmed;", "const floor = primary.position;"),
    ],
  },
  "a-new-serial-when-weakening": {
    plot: "a standby's removal lands after its return",
    breaks: DATA,
    edits: [edit("sync-change.ts", " && view.api.wroteSerial === record.serial", "")],
  },
  "return-by-election-only": {
    plot: "a candidate's claim lands after the deadline",
    breaks: DATA,
    edits: [
      edit(
        "switchover.ts",
        "  if (waited >= (lead.end",
        `  if (waited >= TAKEOVER_DEADLINE_MS && postgres.state === "stopped" && canVote(view)) {
         return step({ kind: "start", as: "primary", position: postgres.position }, "the deadline has passed");
       }
       if (postgres.state === "stopped" && waited >= (lead.end`,
      ),
    ],
  },
  "no-vote-after-repair": {
    plot: "the only standby with a commit is emptied",
    breaks: DATA,
    edits: [edit("standby.ts", "if (probation.until && reaches(standby.position, probation.until)) {", "if (true) {")],
  },

  "the-spool-in-a-ballot": {
    plot: "the primary ends while only a spool has its last commits",
    breaks: ["loss"],
    edits: [edit("members.ts", "postgres.spooled === true", "false")],
  },

  "a-quorum-of-reports": {
    breaks: DATA,
    edits: [edit("proof.ts", "overtaken.length >= votesNeeded(record.sync)", "true")],
  },
  "a-sync-set-on-standbys": {
    breaks: DATA,
    edits: [edit("decide.ts", "unsatisfiable(view.self)", "{ members: [], required: 0 }")],
  },

  "a-standby-elsewhere": {
    plot: "the primary's node is lost with a standby on it",
    breaks: ["placement"],
    edits: [edit("sync-set.ts", "return narrowings(view, wide, prompt)", "return narrowings(view, NONE, prompt)")],
  },
  "fewer-than-a-quorum-in-one-place": {
    plot: "the primary's zone is lost with three of five members",
    breaks: ["liveness"],
    edits: [edit("sync-set.ts", ".slice(0, required - 1)", ".slice(0, required)")],
  },

  "announcing-a-restart": {
    plot: "the only standby in another zone comes and goes",
    breaks: ["disruption"],
    edits: [
      edit("lifecycle.ts", "hasStandIn(view, record) &&", "false &&"),
      edit("sync-set.ts", "!view.peers.get(member)?.heartbeat.restarting", "true"),
    ],
  },
  "ranking-by-replay": {
    plot: "the primary ends while a standby is far behind in replay",
    breaks: ["disruption"],
    edits: [edit("proof.ts", "a.delay - b.delay ||", "")],
  },
  "a-laggard-awaiting-ballots": {
    plot: "the primary ends while a standby is far behind in replay",
    breaks: ["disruption"],
    edits: [edit("election.ts", " && backlogOf(ballot) === 0", "")],
  },
  "replay-as-progress": {
    plot: "a standby that is far behind in replay cannot spool",
    breaks: ["disruption"],
    edits: [edit("standby.ts", "times.progress, replay.movedAt,", "times.started,")],
  },
  spooling: {
    plot: "the primary ends while a standby is far behind in replay",
    breaks: ["disruption"],
    edits: [edit("spool.ts", "if (!from ||", "if (true ||")],
  },
  "giving-way-to-the-receiver": {
    plot: "the primary ends while a standby is far behind in replay",
    breaks: ["liveness"],
    edits: [edit("standby.ts", "endSpool(view) ?? ", "")],
  },
  suspicion: {
    breaks: ["liveness"],
    edits: [edit("suspicion.ts", "if (!suspects(view, record)) return false;", "return false;")],
  },
  "knowing-that-the-primary-is-gone": {
    plot: "the primary's container is killed",
    breaks: ["disruption"],
    edits: [edit("suspicion.ts", "if (isPrimaryGone(view, record)) return true;", "")],
  },
  "agreement-on-suspicion": {
    plot: "one standby cannot hear the primary",
    breaks: ["disruption"],
    edits: [edit("suspicion.ts", "heartbeat?.suspects && heartbeat.epoch === record.epoch", "true")],
  },
  "the-grace-at-a-cold-start": {
    plot: "all members start together, the primary perhaps last",
    breaks: ["disruption"],
    edits: [edit("cold-start.ts", "< COLD_START_MS", "< 0")],
  },
  "starting-in-place": {
    plot: "all members start together, the primary perhaps last",
    breaks: ["disruption"],
    edits: [edit("primary.ts", "startsWith(view, voters)", "false")],
  },
  "a-witness-ending-the-grace": {
    plot: "the primary dies while a standby boots",
    breaks: ["disruption"],
    edits: [edit("cold-start.ts", " || hasWitness(view)", "")],
  },
  "telling-deaths-from-false-alarms": {
    plot: "one primary after another dies",
    breaks: ["disruption"],
    edits: [edit("suspicion.ts", "wasFalseAlarm(view, deposal)", "true")],
  },
  "flushing-as-part-of-health": {
    plot: "the primary's disk hangs",
    breaks: ["disruption"],
    edits: [edit("disk-stall.ts", "Math.min(answered, times.flushed)", "answered")],
  },
  "patience-with-a-stalled-disk": {
    plot: "the primary's disk stalls for some seconds",
    breaks: ["disruption"],
    edits: [edit("disk-stall.ts", " - diskAllowance(view));", ");")],
  },
  "self-fencing": {
    plot: "an asynchronous primary is cut off",
    breaks: ["staleness"],
    edits: [edit("fencing.ts", "askingFor) >= FENCE_AFTER_MS", "askingFor) < 0")],
  },
  "confirmation-by-standbys": {
    plot: "the API server is down",
    breaks: ["disruption"],
    edits: [edit("fencing.ts", "byApi, confirmedByStandbysAt(view, record),", "byApi,")],
  },
  "the-asynchronous-wait": {
    plot: "an asynchronous primary is cut off",
    breaks: ["staleness"],
    edits: [edit("proof.ts", "election.fenceTimePassed ?", "true ?")],
  },
  "a-quorum-for-protection": {
    breaks: ["protection"],
    edits: [edit("outputs.ts", "hasFloor && couldElect(record, sound)", "true")],
  },
  "places-in-protection": {
    breaks: ["protection"],
    edits: [edit("outputs.ts", "isOutside(layout, domain, member)", "true")],
  },
};
