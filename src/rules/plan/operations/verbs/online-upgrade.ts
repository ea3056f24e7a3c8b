// A major upgrade by the method Online. An upgraded copy becomes a second side of the cluster, which follows the first
// by logical replication until they change places.
import { jobName, memberName, upgradeServiceName } from "../../../../api/names.ts";
import type { JobReport } from "../../../../wire/job.ts";
import { isCurrent, reportsOf } from "../../backups/repositories.ts";
import { aftermath, termsFor } from "../../cutover.ts";
import { act, DAY, listed, MINUTE, readTheLog, stall, THEN_STALLED, waitFor, type Act } from "../../finding.ts";
import { reportOfJob, troubleOfJob, type Job } from "../../jobs/job.ts";
import { unsettled } from "../../members/gate.ts";
import type { OnlineUpgrade, RunningOperation } from "../../operator-state.ts";
import { checkProtocol } from "../../protocol.ts";
import { CHANGE_OVER_STEPS, changeOver } from "../../sides/change-over.ts";
import { declaredHash, isUndecided, upgradeReportOf, withOnline } from "../../sides/course.ts";
import { claimsOfOtherSide, otherSideOf } from "../../sides/other-side.ts";
import type { View } from "../../view.ts";
import { taskReportOf } from "../maintenance.ts";
import {
  awaitJob,
  CHECK_STEPS,
  endingOf,
  notUpgraded,
  pinsAsked,
  refusalOfUpgrade,
  upgradeJob,
} from "../upgrade-job.ts";
import { at, complete, failed, noting, type Advance, type OptionsOf, type Running, type Verb } from "../verb.ts";
import { refusedBy } from "../admission.ts";

type Options = OptionsOf<"majorUpgrade">;

const STEPS = {
  ...CHECK_STEPS,
  publish: "Publish the tables, and refuse DDL",
  upgrade: "Run pg_upgrade on a second copy",
  standbys: "Start the new side, and clone its standbys",
  statistics: "Gather statistics",
  backup: "Take a full backup",
  replicate: "Replicate until the cutover",
  ...CHANGE_OVER_STEPS,
};
type Step = keyof typeof STEPS;

const ONLINE_PROTOCOL = 4;
const MOST_ATTEMPTS = 5;

export const onlineUpgrade: Verb<Options, Step> = {
  // It may take days, in which the members are switched over, restarted and rebuilt as ever.
  locks: () => ["data"],
  steps: ({ options }) => (options.checkOnly ? CHECK_STEPS : STEPS),
  advance,
  job,
  isPastReturn: (view) => isUndecided(view) || (view.state.online?.turns.length ?? 0) > 0,
  activity: ({ state }) => (state.online?.isReady && !state.online.cutover ? undefined : "Upgrading"),
  changesVersion: () => true,
};

function job({ view, options, run }: Running<Options>): Job | undefined {
  const { online } = view.state;
  if (online?.operation !== run.uid || online.other) return undefined;
  return upgradeJob(view, options, online, { online: { published: online.published ?? false } });
}

const noted = (reason: string, message: string, change: Partial<OnlineUpgrade>): Act =>
  act(reason, message, { remember: (state) => withOnline(state, change) });

function advance({ view, options, run }: Running<Options>): Advance<Step> {
  const online = view.state.online?.operation === run.uid ? view.state.online : undefined;
  if (online && online.turns.length > 0) return afterCutover(view, online, run);
  const refusal = isUndecided(view)
    ? undefined
    : (refusalOfUpgrade(view, options, online) ?? (online ? undefined : lack(view)));
  if (refusal) return refusal;
  if (!online) {
    const pins = pinsAsked(view, options);
    return begin(view, run, { attempt: 0, pins }, `Trying PostgreSQL ${pins.version}`);
  }
  const other = otherSideOf(view);
  if (!other) return makeCopy(view, online, options, run);

  const { phase, problems } = upgradeReportOf(view) ?? {};
  if (phase === "Broken" && !isUndecided(view)) return notUpgraded(view, "replicate", problems?.[0]?.cause ?? "");
  return online.isReady ? replicate(view, online, options, run) : buildSide(view, other, online);
}

function lack(view: View): Advance | undefined {
  const tooOld = checkProtocol(ONLINE_PROTOCOL, view, "for an online upgrade");
  if (tooOld) return refusedBy(tooOld);
  const service = upgradeServiceName(view.name);
  if (view.spec.services?.additional?.some(({ name }) => name === service))
    return failed(
      "NameClash",
      `An online upgrade needs the Service ${service}. Take that name out of services.additional`,
    );
  const strays = claimsOfOtherSide(view).map(({ metadata }) => metadata);
  if (strays.length === 0 || view.state.dismantling) return undefined;
  return failed(
    "EarlierSide",
    `These PVCs are left over from an earlier online upgrade: ${listed(strays)}. Delete them and their pods first`,
  );
}

/** Each attempt has a volume and an id of its own, so the agent clears away what the last one has published. */
function begin(
  view: View,
  run: RunningOperation,
  { attempt, pins }: Pick<OnlineUpgrade, "attempt" | "pins">,
  why: string,
): Advance<Step> {
  const terms = {
    key: "dismantling",
    patienceMs: 10 * MINUTE,
    next: THEN_STALLED,
    remedy: "see what holds their PVCs",
  };
  const blocker =
    unsettled(view) ??
    (view.state.dismantling ? waitFor("the members of the last upgrade to be removed", terms) : undefined);
  if (blocker) return at("copy", blocker);
  const lastOrdinal = view.state.lastOrdinal + 1;
  const member = memberName(view.name, lastOrdinal);
  const online: OnlineUpgrade = {
    ...{ id: `${run.uid}/${attempt}`, operation: run.uid, attempt, from: view.state.term ?? 0, turns: [] },
    ...{ member, pins, declared: declaredHash(view) },
  };
  const staging = act("Staging", `${why} on a new volume, ${member}`, {
    remember: (state) => ({ ...state, lastOrdinal: Math.max(state.lastOrdinal, lastOrdinal), online }),
  });
  return at("copy", noting(staging, run, { epoch: view.record?.epoch }));
}

function makeCopy(view: View, online: OnlineUpgrade, { checkOnly }: Options, run: RunningOperation): Advance<Step> {
  const { id, member, attempt } = online;
  const pod = jobName(member);
  const [report, told] = [reportOfJob(view, { id, pod }), upgradeReportOf(view)];
  const trouble = troubleOfJob(view, { id, pod, claim: member, attempt });
  const isRehearsed = report?.step === "publish" || report?.phase === "Done";
  const step = online.published
    ? "upgrade"
    : online.publish
      ? "publish"
      : isRehearsed || report?.step === "check"
        ? "check"
        : "copy";

  // A change of primary breaks a clone, and may lose a new slot or the copy's last WAL. None of it speaks against the upgrade.
  const isMishap = report?.phase === "Failed" || told?.phase === "Broken" || told?.copy?.isSound === false;
  const blocker = unsettled(view);
  if (isMishap && blocker) return at(step, blocker);
  if (attempt < MOST_ATTEMPTS && (trouble?.stranded || (isMishap && run.epoch !== view.record?.epoch)))
    return begin(
      view,
      run,
      { attempt: attempt + 1, pins: online.pins },
      `${trouble?.message ?? "The primary has changed"}, so the upgrade begins again`,
    );
  if (told?.phase === "Broken") return notUpgraded(view, step, told.problems?.[0]?.cause ?? "");

  const obstacles = (told?.phase === "Checked" ? (told.problems ?? []) : []).map(
    ({ cause, remedy }) => `${cause}: ${remedy}`,
  );
  const findings = [...obstacles, ...(report?.findings ?? [])];
  const results = { findings: findings.length > 0 ? findings : undefined };
  const isChecked = told !== undefined && told.phase !== "Checking";
  const ending = endingOf(report, trouble?.hopeless || trouble?.stranded ? trouble : undefined);
  const isRefused = isChecked && (report?.phase === "Refused" || (isRehearsed && obstacles.length > 0));
  if (isRefused) return { ...notUpgraded(view, step, findings.join(". ")), reason: "ChecksFailed", results };
  if (ending && report?.phase !== "Refused") return { ...notUpgraded(view, step, ending), results };

  if (isRehearsed && isChecked && checkOnly) return { ...complete(report.message), step, results };
  const next = isRehearsed && isChecked ? nextWord(view, online, report) : undefined;
  const doing = step === "publish" && told?.activity ? `The primary is ${told.activity}` : report?.message;
  return { ...at(step, next ?? awaitJob(pod, trouble), trouble?.message ?? doing), results };
}

/** The operator passes each word between the job and the primary, and stores it first. */
function nextWord(view: View, online: OnlineUpgrade, { data, copyEnd, findings, message }: JobReport): Act | undefined {
  const told = upgradeReportOf(view);
  if (!online.publish)
    return noted("Publishing", "Nothing stands in the way, so the tables are published", { publish: true });
  if (told?.phase !== "Published") return undefined;
  if (!online.published)
    return noted("Upgrading", "The slots are made, so a second copy is upgraded", { published: true });
  if (!data || !copyEnd) return undefined;
  if (!online.copyEnd) return noted("Upgrading", message, { copyEnd, findings });
  if (told.copy?.lsn !== copyEnd.lsn || !told.copy.isSound) return undefined;

  const { id, member, pins } = online;
  const succession = { id, kind: "upgrade", since: view.now, member, commit: termsFor(view, member, data) } as const;
  return noted("Upgrading", `${member} becomes the primary of the new side`, {
    other: { pins, members: {}, succession },
  });
}

function buildSide(view: View, other: View, online: OnlineUpgrade): Advance<Step> {
  const { serves, whole } = aftermath(other);
  if (!online.isAnalysed) {
    const statistics = serves && whole ? taskReportOf(other, { uid: online.id }) : undefined;
    if (!statistics || statistics.phase === "Running")
      return at(serves && whole ? "statistics" : "standbys", undefined, statistics?.message);
    if (statistics.phase === "Failed") return notUpgraded(view, "statistics", statistics.message);
    const findings = [...(online.findings ?? []), ...(statistics.findings ?? [])];
    return at("statistics", noted("Upgrading", "The new side has its statistics", { isAnalysed: true, findings }));
  }

  // A repository that fails the live side too is no reason to stay there.
  const awaited = view.repositories.find(
    (repository) => reportsOf(view, repository).some(isCurrent) && !reportsOf(other, repository).some(isCurrent),
  );
  const terms = {
    key: "sides/backup",
    patienceMs: DAY,
    next: THEN_STALLED,
    remedy: readTheLog(other.primary?.name ?? ""),
  };
  if (awaited) return at("backup", waitFor(`the new side's first backup to ${awaited.spec.name}`, terms));
  if (!view.serving || upgradeReportOf(view)?.phase !== "Replicating") return at("replicate");
  return at(
    "replicate",
    noted("ReadyToCutOver", `PostgreSQL ${other.pins.version} is ready to take over`, { isReady: true }),
  );
}

function replicate(view: View, online: OnlineUpgrade, options: Options, run: RunningOperation): Advance<Step> {
  const results = { findings: online.findings?.length ? online.findings : undefined };
  const command = `run \`howdah cutover ${view.name}\``;
  if (online.cutover && online.cutover.by !== run.uid)
    return { ...at("replicate", undefined, "A cutover is under way"), results };
  if (online.refusal !== undefined)
    return {
      ...at("replicate", stall("NotCutOver", online.refusal, `fix that and ${command}, or cancel the upgrade`)),
      results,
    };
  if (options.cutover === "Manual") {
    const message = `The new side can be read at ${upgradeServiceName(view.name)}. To cut over to it, ${command}`;
    return { ...at("replicate", undefined, message), results };
  }
  const advance = changeOver(view, online, run);
  if (advance.phase !== "Failed") return { ...advance, results };
  // Days of work are not given up for what a person may be able to mend.
  return at("replicate", noted("NotCutOver", advance.message, { refusal: advance.message, cutover: undefined }));
}

function afterCutover(view: View, online: OnlineUpgrade, run: RunningOperation): Advance<Step> {
  const results = { findings: online.findings?.length ? online.findings : undefined };
  const advance = online.cutover
    ? changeOver(view, online, { ...run, uid: online.cutover.by })
    : complete(`${view.name} runs PostgreSQL ${view.pins.version}`);
  const wayBack = "Changes flow back to the old side until finishUpgrade or rollbackUpgrade";
  return {
    ...advance,
    message: advance.phase === "Complete" ? `${advance.message}. ${wayBack}` : advance.message,
    results,
  };
}
