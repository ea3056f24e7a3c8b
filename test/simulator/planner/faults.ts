// What goes wrong. A fault that lasts returns the function that ends it.
import type { Operator } from "./model/operator.ts";
import { UNNOTICED_MS, type Condition, type World } from "./model/world.ts";

export interface Target {
  world: World;
  operator: Operator;
  /** The name of a pod and of its PVC. */
  member: string;
  variant: number;
}

export type Strike = (target: Target) => (() => void) | void;

/** Nothing tells the operator that a refusal has ended, so it finds out only with its next try. */
const RETRY_MS = 20_000;

const all =
  (...undos: (() => void)[]) =>
  () =>
    undos.forEach((undo) => undo());

/** A condition under which the operator's picture of the cluster may be wrong. */
const misleading =
  (condition: (target: Target) => Condition): Strike =>
  (target) =>
    all(target.world.impose(condition(target)), target.world.blind());

const among = (kinds: string[], { variant }: Target) => kinds[variant % kinds.length]!;

function powerOff({ world, member }: Target) {
  const { kubernetes, primary } = world;
  const node = kubernetes.volumes.get(member)?.node;
  if (node === undefined || kubernetes.off.has(node)) return undefined;
  // A primary that runs tells at once of a standby that has gone.
  if (!primary || primary.volume.node === node) world.blind({ atMostMs: UNNOTICED_MS });
  return { node, undo: kubernetes.powerOff(node) };
}

export const faults = {
  "slow-agent": misleading(({ member }) => `slow ${member}`),
  "mute-agent": misleading(({ member }) => `mute ${member}`),
  "deaf-agent": misleading(({ member }) => `deaf ${member}`),
  lag: ({ world, member }) => world.impose(`lagging ${member}`),
  crash: ({ world, member, variant }) => world.kubernetes.crash(member, variant % 3 ? 5000 : Infinity),
  "delete-pod": ({ world, member }) => world.pods.get(member) && world.pods.delete(member),
  "held-pod": ({ world, member }) => world.impose(`held ${member}`),
  "failing-jobs": ({ world }) => world.impose("failing jobs"),

  "power-off": (target) => powerOff(target)?.undo,
  "lose-node": (target) => {
    const { node } = powerOff(target) ?? {};
    return node && target.variant % 2 ? () => target.world.kubernetes.deleteNode(node) : undefined;
  },
  drain: ({ world: { kubernetes }, member }) => {
    const node = kubernetes.volumes.get(member)?.node ?? "";
    kubernetes.cordon(node, true);
    return () => kubernetes.cordon(node, false);
  },
  "break-volume": ({ world, member }) => {
    const standby = world.failover.standbys.find(({ name }) => name === member);
    if (world.record && standby) standby.volume.broken = true;
  },
  // A standby cluster does not move a member off a PVC that is deleted.
  "delete-pvc": ({ world, member }) => world.record && world.claims.get(member) && world.claims.delete(member),
  "lose-volume": ({ world: { claims, pods }, member }: Pick<Target, "world" | "member">) => {
    for (const store of [claims, pods]) if (store.get(member)) store.delete(member);
  },

  "stale-cache": misleading(
    (target) =>
      `stale ${among(["Pod", "ConfigMap", "PersistentVolumeClaim", "Node", "PgCluster", "PgOperation", "Secret"], target)}`,
  ),
  "stuck-routes": ({ world }) => world.impose("stale routes"),
  refusal: (target) => {
    const kind = among(["Pod", "PersistentVolumeClaim", "Secret", "ConfigMap", "Service"], target);
    // An order that has passed the gate is given as soon as the input can be written, whatever has happened since.
    const end = target.world.impose(`refused ${kind}`);
    return kind === "Secret" ? all(end, target.world.blind({ lingersMs: RETRY_MS })) : end;
  },
  "flaky-api": ({ world, operator }) => {
    operator.flakiness = 0.3;
    return all(() => (operator.flakiness = 0), world.blind());
  },
  "operator-crash": ({ operator, variant }) => void (operator.writesLeft = 1 + (variant % 4)),
  "operator-crashes": ({ operator }) => {
    operator.writesLeft = operator.lifespan = 1;
    return () => (operator.writesLeft = operator.lifespan = Infinity);
  },

  "silent-source": ({ world: { source } }) => {
    source.answers = false;
    return () => (source.answers = true);
  },
} satisfies Record<string, Strike>;
