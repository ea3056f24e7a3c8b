import type { PendingChange, WaitingFor } from "../../../api/cluster-status.ts";
import { trueCondition, type PgCluster } from "../../../api/kinds.ts";
import { reportsName } from "../../../api/names.ts";
import { summarize } from "../../model/cluster.ts";
import { hasEnded, health } from "../../model/health.ts";
import { timestamp } from "../../../rules/plan/status/conditions.ts";
import { plan } from "../../../rules/plan/plan.ts";
import { named } from "../../../rules/plan/snapshot.ts";
import { describeStall } from "../../../rules/plan/status/progress.ts";
import { statusOf } from "../../../rules/plan/status/status.ts";
import { printable } from "../../terminal.ts";
import { pendingText, waitText } from "../inspect/text.ts";
import type { Observation } from "../../observe.ts";
import { paragraphs } from "../../table.ts";

export interface Explanation {
  name: string;
  health: string;
  operatorRuns?: boolean;
  /** The operator is limited to other namespaces. */
  unserved?: boolean;
  /** What keeps it from taking commits, or from surviving the loss of its primary. */
  warnings: string[];
  /** What needs a person, each with its remedy. */
  stalls: string[];
  /** What the operator is about to do. */
  next: string[];
  waits: WaitingFor[];
  pending: PendingChange[];
  operations: string[];
  /** A sentence for each member on which sessions wait for a lock. */
  blocked: string[];
}

/** These come from trying a write or reading a Secret of the user's, which only the operator does. */
const LEARNT_BY_TRYING = ["Refused", "NameClash", "SecretNotAccepted", "MissingReference"];

/** Runs the planner afresh, so that the answer is true even while the operator is down. */
export function explanationOf({ snapshot, sawInput, operatorRuns, unserved }: Observation): Explanation {
  const { cluster } = snapshot;
  const operations = snapshot.operations
    .filter((operation) => !hasEnded(operation))
    .map(({ metadata, status }) => `${metadata.name}: ${status?.message ?? "not started yet"}`);
  const reports = named(snapshot.objects.configMaps, reportsName(cluster.metadata.name))?.data;
  const stored = {
    ...fromStatus(cluster),
    operatorRuns,
    unserved,
    operations,
    blocked: summarize(cluster, reports).blocked,
  };
  if (!sawInput) return stored;

  const decided = plan(snapshot);
  const stalled = trueCondition(cluster, "Stalled");
  const isRefused =
    stalled?.observedGeneration === cluster.metadata.generation && LEARNT_BY_TRYING.includes(stalled?.reason ?? "");
  const fresh = fromStatus({ ...cluster, status: statusOf(decided) });
  return {
    ...stored,
    ...fresh,
    health: isRefused ? stored.health : fresh.health,
    stalls: isRefused ? stored.stalls : decided.stalls.map(describeStall),
    next: decided.acts.filter(({ quiet }) => !quiet).map(({ message }) => message),
    waits: decided.waits.map(({ what, since, next, deadline, remedy }) => ({
      what,
      since: timestamp(since),
      next,
      deadline: timestamp(deadline),
      remedy,
    })),
  };
}

function fromStatus(cluster: PgCluster): Omit<Explanation, "operations" | "blocked"> {
  const { conditions = [], waitingFor, pending = [] } = cluster.status ?? {};
  const stalled = trueCondition(cluster, "Stalled");
  const lacking = (type: string): string | undefined =>
    conditions.find((condition) => condition.type === type && condition.status === "False")?.message;
  const fenced = conditions.find(({ type, reason }) => type === "Ready" && reason === "Fenced")?.message;
  return {
    name: cluster.metadata.name,
    health: health(cluster),
    warnings: [lacking("Available") ?? lacking("Protected"), fenced].filter((warning) => warning !== undefined),
    stalls: stalled ? [stalled.message] : [],
    next: [],
    waits: waitingFor ? [waitingFor] : [],
    pending,
  };
}

const bullets = (title: string, items: string[]): string | false =>
  items.length > 0 && [title, ...items.map((item) => `  - ${printable(item)}`)].join("\n");

export function explanationText(explanation: Explanation, now: number): string {
  const { name, health, operatorRuns, unserved, warnings, stalls, next, waits, pending, operations } = explanation;
  const details = paragraphs(
    bullets("Manual action is needed:", stalls),
    bullets(`Sessions are blocked; see \`howdah locks ${name}\`:`, explanation.blocked),
    bullets("Next:", next),
    ...waits.map((wait) => waitText(wait, now)),
    pendingText(pending),
    bullets("Operations:", operations),
  );
  return paragraphs(
    printable([`${name} is ${health}.`, ...warnings].join(" ")),
    operatorRuns === false &&
      "The operator is not running. Failover still works, but nothing is repaired or changed until the operator runs: see its pods, or run `howdah install`.",
    unserved === true &&
      "The operator does not serve this namespace, so nothing is created, repaired or changed here: add it with `howdah install --namespaces`.",
    details ||
      (health === "Pending" ? "The operator has not seen the latest spec yet." : "Howdah is not waiting for anything."),
  );
}
