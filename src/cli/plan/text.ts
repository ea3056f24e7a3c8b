import type { Effect, Preview } from "../../plan/preview.ts";
import { describeStall } from "../../plan/status.ts";
import { paragraphs, table } from "../table.ts";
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
  restart: "restart",
  newPod: "new pod",
  newVolume: "new volume",
  stop: "stop",
  remove: "remove",
};

const HARMLESS: Effect[] = ["none", "patch", "grow", "reload"];

export function planText(plan: ClusterPlan): string {
  const show = (value: unknown): string => (value === undefined ? "(unset)" : JSON.stringify(value));
  const fields = plan.differences.map(({ field, from, to }) => `  ${field}: ${show(from)} -> ${show(to)}`);
  const members = plan.members.map(({ name, role, effect, changes }) => [
    name,
    role,
    EFFECTS[effect],
    changes.join(", ") || undefined,
  ]);
  return paragraphs(
    [`${plan.name} in ${plan.namespace} ${headline(plan)}`, ...fields].join("\n"),
    plan.members.some(({ effect }) => effect !== "none") && table([["MEMBER", "ROLE", "EFFECT", "FOR"], ...members]),
    consequences(plan).join("\n"),
  );
}

function headline({ exists, differences, members }: ClusterPlan): string {
  if (!exists) return members.length > 0 ? "would be created, and adopt the data that was kept." : "would be created.";
  if (differences.length > 0) return "would change:";
  return members.some(({ effect }) => effect !== "none")
    ? "has this spec already, with work left."
    : "would not change.";
}

function consequences(plan: ClusterPlan): string[] {
  const { added, spare, held, objects, refusals, exists } = plan;
  return [
    added > 0 && `${added} ${added === 1 ? "member is" : "members are"} added.`,
    spare && "A spare member is added first, for a while.",
    exists && outage(plan),
    held && `It does not begin at once: ${held}.`,
    ...(exists ? objects.map((object) => `Also: ${object.replace(/^./, (initial) => initial.toLowerCase())}.`) : []),
    ...refusals.map((refusal) => `Refused: ${describeStall(refusal)}`),
  ].filter((line) => typeof line === "string");
}

function outage({ members, switchover }: ClusterPlan): string {
  if (switchover) return "The primary hands over once: writes pause for a moment, and its clients must reconnect.";
  const stopped = members.filter(({ effect }) => !HARMLESS.includes(effect));
  const primary = stopped.find(({ role }) => role === "primary");
  if (primary) return `Writes stop while the primary, ${primary.name}, is down.`;
  return stopped.length > 0 ? "The primary keeps running." : "Nothing restarts.";
}
