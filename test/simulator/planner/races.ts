// Scripts that once broke a check. Each fails only with the right timing, so it keeps its seed.
import type { Plot } from "./scenario.ts";

export const races: Record<string, Plot & { seed: number }> = {
  "the version is raised while the first member makes its data": {
    seed: 200966,
    instances: 1,
    spec: { storage: { size: "10Gi", wal: { size: "2Gi" } } },
    early: true,
    faults: [{ kind: "upgrade", afterMs: 6000 }],
  },
  "the only standby needs a new volume, and the primary's PVC is deleted": {
    seed: 201609,
    instances: 2,
    spec: { durability: "Async" },
    faults: [
      { kind: "scale", afterMs: 4000, variant: 124 },
      { kind: "delete-pvc", afterMs: 44_000 },
      { kind: "wal-volume", afterMs: 42_000 },
    ],
  },
  "a pod whose PVC is deleted is evicted during hibernation": {
    seed: 201882,
    instances: 1,
    faults: [
      { kind: "delete-pvc", afterMs: 14_000 },
      { kind: "operator-crash", afterMs: 4000 },
      { kind: "hibernate" },
      { kind: "drain", who: "primary", afterMs: 37_000 },
    ],
  },
  "the primary loses its volume while the only standby leaves": {
    seed: 322337,
    instances: 2,
    faults: [
      { kind: "scale", afterMs: 10_000, variant: 948 },
      { kind: "power-off", afterMs: 1000 },
      { kind: "lose-volume", afterMs: 3000 },
    ],
  },
  "the removal of a new member is cut short between its volumes": {
    seed: 341425,
    faults: [
      { kind: "wal-volume", afterMs: 6000 },
      { kind: "refusal", afterMs: 9000, cue: "pvc", variant: 130 },
      { kind: "operator-crashes" },
      { kind: "wal-volume", afterMs: 7000, cue: "orders" },
    ],
  },
  "the primary loses its volume while a standby without a pod leaves": {
    seed: 361250,
    instances: 2,
    spec: { durability: "Required" },
    faults: [
      { kind: "drain", afterMs: 2000, lastsMs: 10_000 },
      { kind: "scale", afterMs: 9000, variant: 268 },
      { kind: "hibernate", afterMs: 1000 },
      { kind: "lose-volume" },
    ],
  },
  "members leave while the primary's PVC is deleted": {
    seed: 384218,
    instances: 5,
    spec: { updates: { method: "Surge" }, failover: { replaceAfter: "30s" } },
    faults: [
      { kind: "power-off", who: "primary", afterMs: 2000, lastsMs: 77_000 },
      { kind: "power-off", afterMs: 9000, lastsMs: 292_000 },
      { kind: "operator-crash", afterMs: 38_000 },
      { kind: "drain", who: "primary", afterMs: 53_000, cue: "rest" },
      { kind: "delete-pvc", who: "newest", afterMs: 5000 },
      { kind: "hibernate", afterMs: 31_000, lastsMs: 165_000 },
      { kind: "scale", afterMs: 3000 },
    ],
  },
  "the PVCs of the primary and of its successor are deleted": {
    seed: 408618,
    instances: 1,
    faults: [
      { kind: "delete-pvc", afterMs: 8000 },
      { kind: "stuck-routes", afterMs: 2000 },
      { kind: "power-off", who: "newest", afterMs: 32_000, lastsMs: 18_000 },
      { kind: "delete-pvc" },
    ],
  },
  "a restart times out while a parameter is still to be applied": {
    seed: 425536,
    faults: [
      { kind: "parameter", afterMs: 57_000, cue: "pvc" },
      { kind: "power-off", afterMs: 1000, lastsMs: 64_000 },
      { kind: "restart", afterMs: 3000, cue: "pvc", variant: 755 },
    ],
  },
};
