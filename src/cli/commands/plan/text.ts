import type { PlanView } from "../../model/console.ts";
import type { WriteStop } from "../../../rules/plan/preview/course.ts";
import { OTHER_DATA } from "../../../rules/plan/backups/bootstrap.ts";
import type { Effect, MemberPreview } from "../../../rules/plan/preview/forecast.ts";
import type { Preview } from "../../../rules/plan/preview/preview.ts";
import { describeStall } from "../../../rules/plan/status/progress.ts";
import { paragraphs, table } from "../../table.ts";
import { printable } from "../../terminal.ts";
import type { Difference } from "./differences.ts";

export interface ClusterPlan extends Preview {
  name: string;
  namespace: string;
  exists: boolean;
  differences: Difference[];
}

const EFFECTS: Record<Effect, string> = {
  none: "nothing",
  patch: "patch",
  grow: "grow volume",
  reload: "reload",
  start: "start",
  restart: "restart",
  newPod: "new pod",
  newVolume: "new volume",
  stop: "stop",
  remove: "remove",
};

const HARMLESS: Effect[] = ["none", "patch", "grow", "reload", "start"];

const LASTING: Effect[] = ["newVolume", "stop", "remove"];

/** What cannot be taken back, or stays down: the reason to ask for a confirmation. */
export function dangerOf({ members, losses }: ClusterPlan): string | undefined {
  const lasting = members.some(({ effect }) => LASTING.includes(effect));
  const dangers = [
    ...(lasting ? ["Members are stopped for good, or their volumes are deleted."] : []),
    ...losses.map(lossText),
  ];
  return dangers.join(" ") || undefined;
}

const lossText = ({ member, what }: ClusterPlan["losses"][number]): string =>
  `This loses ${what}, which only ${member} has.`;

export function fieldLines(differences: Difference[]): string[] {
  const show = (value: unknown): string => (value === undefined ? "(unset)" : JSON.stringify(value));
  return differences.map(({ field, from, to }) => `${field}: ${show(from)} -> ${show(to)}`);
}

/** Of those that anything happens to. */
export function effectsTable(title: string, instances: MemberPreview[]): string | false {
  const affected = instances.filter(({ effect }) => effect !== "none");
  const rows = affected.map(({ name, effect, changes }) => [name, EFFECTS[effect], changes.join(", ")]);
  return rows.length > 0 && table([[title, "EFFECT", "FOR"], ...rows]);
}

function replicaSentences({ replicas }: ClusterPlan): string[] {
  return replicas.flatMap(({ name, members }) => {
    const disruptive = members.find(({ effect }) => !HARMLESS.includes(effect));
    return disruptive
      ? [`PgReplica ${name}: ${EFFECTS[disruptive.effect]}, for ${disruptive.changes.join(", ")}.`]
      : [];
  });
}

export const memberView = (member: MemberPreview): PlanView["members"][number] => ({
  ...member,
  effect: EFFECTS[member.effect],
});

export function planView(plan: ClusterPlan): PlanView {
  const affected = plan.members.some(({ effect }) => effect !== "none") ? plan.members : [];
  return {
    headline: `${plan.name} in ${plan.namespace} ${headline(plan)}`,
    fields: fieldLines(plan.differences),
    members: affected.map(memberView),
    consequences: consequences(plan),
  };
}

export function planText(plan: ClusterPlan): string {
  const { headline, fields, members, consequences } = planView(plan);
  const rows = members.map(({ name, role, effect, changes }) => [name, role, effect, changes.join(", ") || undefined]);
  return paragraphs(
    [headline, ...fields].join("\n  "),
    rows.length > 0 && table([["MEMBER", "ROLE", "EFFECT", "FOR"], ...rows]),
    printable(consequences.join("\n")),
  );
}

function headline({ exists, differences, members, refusals }: ClusterPlan): string {
  const adopts = members.length > 0 && !refusals.some(({ reason }) => reason === OTHER_DATA);
  if (!exists) return adopts ? "would be created, and adopt the data that was kept." : "would be created.";
  if (differences.length > 0) return "would change:";
  return members.some(({ effect }) => effect !== "none")
    ? "has this spec already, with work left."
    : "would not change.";
}

function consequences(plan: ClusterPlan): string[] {
  const { added, spare, held, objects, refusals, exists } = plan;
  return [
    plan.restore && `${plan.restore}.`,
    added > 0 && `${added} ${added === 1 ? "member is" : "members are"} added.`,
    spare && "A spare member is added first, for a while.",
    exists && outage(plan),
    plan.commitsWait && "Commits wait for as long as too few standbys are up, because durability is Required.",
    ...plan.losses.map(lossText),
    ...replicaSentences(plan),
    ...plan.doubts,
    held && `The rollout does not begin at once: ${held}.`,
    ...(exists ? objects.map((object) => `Also: ${object.replace(/^./, (initial) => initial.toLowerCase())}.`) : []),
    ...plan.warnings.map((warning) => `Warning: ${warning}`),
    ...refusals.map((refusal) => `Refused: ${describeStall(refusal)}`),
  ].filter((line) => typeof line === "string");
}

function outage(plan: ClusterPlan): string {
  const { members, writeStops } = plan;
  const primary = members.find(({ role }) => role === "primary");
  const [stop, second] = writeStops;
  if (second) {
    return (
      "Writes stop twice, and clients must reconnect each time: the primary restarts in place, as no standby can " +
      "have lower limits before it, and then it switches over."
    );
  }
  const sentences: Record<WriteStop, string> = {
    switchover: "The primary switches over once: writes pause for a moment, and its clients must reconnect.",
    restart: `Writes stop once, while the primary, ${primary?.name}, restarts in place.`,
    newPod: `Writes stop once, while the primary, ${primary?.name}, gets its new pod.`,
    shutdown: `Writes stop while the primary, ${primary?.name}, is down.`,
  };
  if (stop) return sentences[stop];
  if (members.every(({ effect }) => HARMLESS.includes(effect)))
    return replicaSentences(plan).length > 0 ? "No member restarts." : "Nothing restarts.";
  return primary && HARMLESS.includes(primary.effect)
    ? "The primary keeps running."
    : "No primary that serves is stopped.";
}
