// What becomes of each read replica.
import type { Stall } from "../finding.ts";
import { reconcileSizes } from "../lifecycle/sizes.ts";
import { configurationOfSet } from "../replicas/input.ts";
import type { ReplicaPlan } from "../replicas/plan.ts";
import { byWorth } from "../replicas/reconcile.ts";
import { replicaSetsOf, type Replica, type ReplicaSet } from "../replicas/sets.ts";
import { podChanges } from "../rollout/intent.ts";
import type { View } from "../view.ts";
import { dearest, type MemberPreview } from "./forecast.ts";
import { parameterEffects } from "./parameters.ts";
import { unknownParameters } from "./parameter-names.ts";

export interface ReplicaPreview {
  name: string;
  members: MemberPreview[];
  added: number;
  refusals: Stall[];
  warnings: string[];
}

/** The stalls that follow from a spec, and not from how an instance is doing. */
const REFUSALS = [
  "InvalidParameter",
  "InvalidMetadata",
  "NameClash",
  "TooManyReplicas",
  "VolumeTooSmall",
  "ToolkitTooOld",
  "Stopped",
];

/** `before` has the specs that are applied. */
export function previewReplicas(view: View, plans: ReplicaPlan[], before: View, isNewImage: boolean): ReplicaPreview[] {
  const earlier = replicaSetsOf(before);
  return plans.map(({ set, stalls }) => {
    const { name, object, instances } = set;
    const was = earlier.find((each) => each.name === name) ?? set;
    const parameters = { given: parametersOf(before, was), wanted: parametersOf(view, set) };
    const surplus = byWorth(instances).slice(object.spec.instances);
    const own = { place: `PgReplica ${name}`, parameters: object.spec.parameters };
    const unknown = unknownParameters(view, [own], isNewImage);
    return {
      name,
      members: instances.map((each) => previewReplica(set, was, each, { ...parameters, goes: surplus.includes(each) })),
      added: view.group.running ? Math.max(object.spec.instances - instances.length, 0) : 0,
      refusals: [...stalls.filter(({ reason }) => REFUSALS.includes(reason)), ...unknown.refusals],
      warnings: [...unknown.warnings, ...(instances.length > 0 ? warningsOf(set, was) : [])],
    };
  });
}

const parametersOf = (view: View, set: ReplicaSet): Record<string, string> => ({
  ...view.configuration.postgres.parameters,
  ...configurationOfSet(view, set).input.parameters,
});

interface Change {
  given: Record<string, string>;
  wanted: Record<string, string>;
  goes: boolean;
}

function previewReplica(
  set: ReplicaSet,
  was: ReplicaSet,
  replica: Replica,
  { goes, ...change }: Change,
): MemberPreview {
  const { like, object } = set;
  const { name, pod, report, misfit } = replica;
  const { reloads, pendingRestart } = parameterEffects(report, {
    ...change,
    version: like.pins.version,
    behind: false,
  });
  const [asked, present] = [object.spec, was.object.spec];
  const sizes = reconcileSizes({ ...like, members: set.instances }, replica);
  const anew = (names: string[]): string[] => names.map((each) => `a new ${each}`);
  const outcome = dearest([
    ["remove", goes ? [`the spec asks for only ${asked.instances}`] : []],
    ["stop", pod && !like.group.running ? ["the cluster hibernates"] : []],
    ["newVolume", misfit && !asked.stopBefore ? [misfit] : []],
    ["newPod", asked.stopBefore ? [] : [...podChanges(like, pod), ...anew(pendingRestart)]],
    ["restart", anew(asked.stopBefore === present.stopBefore ? [] : ["stopBefore"])],
    ["reload", anew([...reloads, ...(asked.delay === present.delay ? [] : ["delay"])])],
    ["grow", sizes.some((finding) => finding.kind === "act" && !finding.quiet) ? ["a larger volume"] : []],
  ]);
  return { name, role: "standby", ...outcome };
}

function warningsOf({ object: { spec: asked } }: ReplicaSet, { object: { spec: present } }: ReplicaSet): string[] {
  if (present.stopBefore && !asked.stopBefore)
    return [`Replay goes on past ${present.stopBefore}, and what is there now cannot be read again.`];
  return present.delay && !asked.delay ? ["Every commit that the delay holds back is replayed at once."] : [];
}
