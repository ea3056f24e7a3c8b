// What a person asks of the cluster. A request that returns a function is taken back once it has lasted its time.
import { clusterSpec } from "../../../src/api/cluster.ts";
import { pgClusters } from "../../../src/api/kinds.ts";
import type { OperationSpec } from "../../../src/api/operation.ts";
import { mergePatch } from "../../planner/merge-patch.ts";
import { isOver } from "./checks/witness.ts";
import type { Strike } from "./faults.ts";
import { PARAMETER } from "./model/agent.ts";
import { IMPOSSIBLE } from "./model/kubernetes.ts";
import { CLUSTER, type World } from "./model/world.ts";

export function edit(world: World, patch: object) {
  const { cluster } = world;
  const spec = clusterSpec.parse(mergePatch(cluster.spec, patch));
  if (JSON.stringify(spec) === JSON.stringify(cluster.spec)) return;
  world.log?.("person", JSON.stringify(patch));
  const metadata = { ...cluster.metadata, generation: cluster.metadata.generation! + 1 };
  world.api.of(pgClusters).replace({ ...cluster, metadata, spec });
}

export function operate(world: World, asked: Omit<OperationSpec, "cluster">) {
  const name = `operation-${world.api.version}`;
  world.log?.("person", `${name} ${JSON.stringify(asked)}`);
  const spec = { cluster: CLUSTER, clusterUID: world.cluster.metadata.uid, ...asked };
  world.operations.create({ metadata: { name, namespace: "test" }, spec });
}

const editing =
  (patch: (variant: number, member: string) => object, undo?: object): Strike =>
  ({ world, variant, member }) => {
    edit(world, patch(variant, member));
    return undo && (() => edit(world, undo));
  };

const operating =
  (spec: (variant: number, member: string) => Omit<OperationSpec, "cluster">): Strike =>
  ({ world, variant, member }) =>
    operate(world, { ...spec(variant, member), ...(variant % 7 === 6 && { timeout: `${1 + (variant % 90)}s` }) });

const cpu = (cpu: string | null) => ({ resources: { requests: { cpu } } });
const method = (variant: number) => (["InPlace", "Surge", undefined] as const)[variant % 3];
const oldestOpen = ({ operations }: World) => operations.list().find((operation) => !isOver(operation));

export const requests = {
  resources: editing((variant) => cpu(`${10 + (variant % 3)}m`)),
  parameter: editing((variant) => ({ postgres: { parameters: { [PARAMETER]: `${32 + (variant % 3)}MB` } } })),
  "impossible-resources": editing(() => cpu(IMPOSSIBLE.cpu), cpu(null)),
  "missing-image": editing(() => ({ postgres: { image: IMPOSSIBLE.image } }), { postgres: { image: null } }),
  manual: editing(() => ({ updates: { policy: "Manual" } }), { updates: { policy: "Automatic" } }),
  "closed-window": editing(() => ({ updates: { windows: [{ start: "0 2 * * *", duration: "1h" }] } }), {
    updates: { windows: null },
  }),
  scale: editing((variant) => ({ instances: 1 + (variant % 4) })),
  class: editing((variant) => ({ storage: { className: `class-${variant % 2}` } })),
  "misspelt-class": editing(() => ({ storage: { className: IMPOSSIBLE.className } }), {
    storage: { className: "standard" },
  }),
  size: editing((variant) => ({ storage: { size: variant % 2 ? "20Gi" : "5Gi" } })),
  "wal-volume": ({ world }) =>
    edit(world, { storage: { wal: world.cluster.spec.storage.wal ? null : { size: "2Gi" } } }),
  copies: ({ world, variant }) => {
    const repositories = [{ name: "local", volume: { size: "10Gi", copies: 1 + (variant % 3) } }];
    edit(world, { backups: { repositories } });
  },
  hibernate: editing(() => ({ hibernate: true }), { hibernate: false }),
  fence: editing((_, member) => ({ fenced: [member] }), { fenced: null }),
  pause: editing(() => ({ paused: true }), { paused: false }),
  "new-operator": ({ world }) => void (world.installation.toolkitImage = "howdah:2"),

  switchover: operating((variant, to) => ({ switchover: variant % 2 ? { to } : {} })),
  failover: operating((_, to) => ({ failover: { to, acceptDataLoss: true } })),
  restart: operating((variant) => ({ restart: { method: method(variant) } })),
  "security-upgrade": operating((variant) => ({ securityUpgrade: { method: method(variant) } })),
  rebuild: operating((_, member) => ({ rebuild: { member } })),
  vacuum: operating(() => ({ vacuum: {} })),
  drill: operating(() => ({ verifyBackup: {} })),
  restore: operating((variant) => ({ restore: variant % 2 ? { target: { time: "2026-01-05T12:01:00Z" } } : {} })),
  upgrade: (strike) => {
    edit(strike.world, { postgres: { version: 18 } });
    return operating((variant) => ({ majorUpgrade: { checkOnly: variant % 10 === 9 } }))(strike);
  },
  rollback: operating(() => ({ rollbackUpgrade: {} })),
  finish: operating(() => ({ finishUpgrade: {} })),
  cancel: ({ world }) => {
    const { metadata } = oldestOpen(world) ?? {};
    if (metadata) world.operations.patch(metadata.name, { metadata: { generation: 2 }, spec: { cancel: true } });
  },
  "delete-operation": ({ world }) => {
    const { metadata } = oldestOpen(world) ?? {};
    if (metadata) world.operations.delete(metadata.name);
  },

  promote: ({ world }) => {
    world.source.writes = false;
    edit(world, { follow: null });
  },
  "force-promotion": ({ world }) => {
    world.source.writes = false;
    operate(world, { promote: { acceptDataLoss: true } });
  },
} satisfies Record<string, Strike>;
