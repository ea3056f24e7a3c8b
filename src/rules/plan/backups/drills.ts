// Restore drills, by schedule or by operation. One runs at a time, beside any other operation: it stops nothing.
import type { DrillResult } from "../../../api/backup.ts";
import type { PgOperation } from "../../../api/kinds.ts";
import { drillName } from "../../../api/names.ts";
import { timestamp } from "../status/conditions.ts";
import { act, type Act } from "../finding.ts";
import { hash } from "../hash.ts";
import { reportOfJob, troubleOfJob, type Job } from "../jobs/job.ts";
import type { RunningDrill } from "../memo.ts";
import { cutShort, holdOf, refusalOf } from "../operations/admission.ts";
import { failed, isFinished, stepsUpTo, type Progress } from "../operations/status.ts";
import { declaredIn, firstDatabase } from "../sql/declared.ts";
import { operationWithUid } from "../snapshot.ts";
import { imageReference } from "../rollout/digests.ts";
import type { View } from "../view.ts";
import { isFlushed } from "./flush.ts";
import { noSuchRepository, reportsOf, repositoryNamed } from "./repositories.ts";
import { schedulesOf } from "./schedules.ts";

const STEPS = { files: "Restore the files", replay: "Replay WAL", check: "Check the data" };

export interface DrillsPlan {
  act?: Act;
  progress: { operation: PgOperation; progress: Progress }[];
}

const podOf = (view: View, { id, attempt }: RunningDrill): string =>
  drillName(view.name, hash([id, attempt]).slice(0, 6));

export function drillJob(view: View): Job | undefined {
  const { drill } = view.memo;
  const repository = drill && repositoryNamed(view, drill.repository);
  if (!drill || !repository) return undefined;
  const pod = podOf(view, drill);
  if (!isFlushed(view, repository, { ...drill, claim: pod })) return undefined;
  const { query, database = firstDatabase(declaredIn(view.cluster)) } =
    operationWithUid(view, drill.id)?.spec.verifyBackup ?? {};
  const source = { stores: repository.stores, target: {} };
  return {
    input: { kind: "drill", id: drill.id, pod, source, query, database },
    claim: pod,
    image: imageReference(view.pins),
  };
}

export function planDrills(view: View): DrillsPlan {
  const { drill } = view.memo;
  const open = view.operations.filter((operation) => operation.spec.verifyBackup && !isFinished(operation));
  const progress = open.map((operation) => ({ operation, progress: progressOf(view, operation) }));
  if (drill) return { progress, act: conclude(view, drill) };
  // The result of the last is kept until its operation shows it.
  if (progress.some((each) => each.progress.phase !== "Pending")) return { progress };

  const next = open.find((operation) => !holdOf(view, operation));
  const repository = next && repositoryNamed(view, next.spec.verifyBackup?.repository);
  if (!next || !repository) return { progress, act: beginScheduled(view) };
  return {
    progress,
    act: begin({ id: next.metadata.uid ?? "", repository: repository.spec.name, since: view.now, asked: true }),
  };
}

function begin(drill: RunningDrill): Act {
  const message = `Starting a restore drill of repository ${drill.repository}`;
  return act("DrillStarted", message, { quiet: true, remember: (memo) => ({ ...memo, drill }) });
}

function beginScheduled(view: View): Act | undefined {
  if (!view.serving || view.spec.hibernate || view.memo.succession) return undefined;
  const created = Date.parse(view.cluster.metadata.creationTimestamp ?? "") || 0;
  for (const repository of view.repositories) {
    const { name } = repository.spec;
    const due = schedulesOf(repository.spec, view.now).runs.verify?.last ?? 0;
    const restorable = reportsOf(view, repository).some(
      ({ backupCount, gap, error }) => backupCount > 0 && !gap && !error,
    );
    if (restorable && due > (view.memo.drills?.[name]?.since ?? created)) {
      return begin({ id: hash([view.cluster.metadata.uid, name, view.now]), repository: name, since: view.now });
    }
  }
  return undefined;
}

function conclude(view: View, drill: RunningDrill): Act | undefined {
  const operation = operationWithUid(view, drill.id);
  const abandoned = drill.asked && (!operation || isFinished(operation));
  if (abandoned || view.spec.hibernate || !repositoryNamed(view, drill.repository)) {
    return act("DrillEnded", "Giving up a restore drill", {
      quiet: true,
      remember: (memo) => ({ ...memo, drill: undefined }),
    });
  }

  const pod = podOf(view, drill);
  const report = reportOfJob(view, { id: drill.id, pod });
  const trouble = troubleOfJob(view, pod, pod);
  if (trouble?.stranded) return begin({ ...drill, attempt: (drill.attempt ?? 0) + 1 });
  const ending =
    report && report.phase !== "Running" ? report : trouble?.hopeless ? { ...trouble, phase: "Refused" } : undefined;
  if (!ending) return undefined;
  const { files, replay, check } = report?.seconds ?? {};
  const result: DrillResult = {
    time: timestamp(view.now),
    passed: ending.phase === "Done",
    message: ending.message,
    backup: report?.backup,
    restoreSeconds: files === undefined || replay === undefined ? undefined : Math.round((files + replay) * 10) / 10,
    checkSeconds: check,
  };
  // A query that fails is its author's matter. A drill that nobody watches must never fail unseen.
  const sound =
    result.passed ||
    (ending.phase === "Refused" && drill.asked === true && view.memo.drills?.[drill.repository]?.sound !== false);
  const ended = { id: drill.id, since: drill.since, sound, result };
  return act("DrillEnded", `The drill of repository ${drill.repository} has ended`, {
    quiet: true,
    remember: (memo) => ({ ...memo, drill: undefined, drills: { ...memo.drills, [drill.repository]: ended } }),
  });
}

function progressOf(view: View, operation: PgOperation): Progress {
  const { uid } = operation.metadata;
  const stepsAt = (step: string | undefined): Progress["steps"] => stepsUpTo<string>(STEPS, step ?? "");

  const ended = Object.values(view.memo.drills ?? {}).find(({ id }) => id === uid);
  if (ended) {
    const { result, since } = ended;
    const steps = stepsAt(result.checkSeconds === undefined ? "files" : "check");
    const outcome: Progress = result.passed
      ? { phase: "Complete", message: result.message }
      : failed("DrillFailed", result.message);
    return { ...outcome, since, steps, results: { drill: result } };
  }

  const { drill } = view.memo;
  if (drill && drill.id === uid) {
    const pod = podOf(view, drill);
    const report = reportOfJob(view, { id: drill.id, pod });
    const message = troubleOfJob(view, pod, pod)?.message ?? report?.message ?? `Waiting for pod ${pod}`;
    return {
      phase: "Running",
      message,
      ...cutShort(view, operation, drill.since),
      since: drill.since,
      steps: stepsAt(report?.step),
    };
  }

  const name = operation.spec.verifyBackup?.repository;
  const held = holdOf(view, operation);
  const unknown =
    held || repositoryNamed(view, name) ? undefined : failed("NoSuchRepository", noSuchRepository(view, name));
  const refusal = refusalOf(view, operation) ?? unknown;
  return refusal ?? { phase: "Pending", message: held ?? (drill ? "It waits for another drill" : "It is starting") };
}
