import { expect, test } from "vitest";
import type { Claim } from "../../../api/resources.ts";
import { nextStorageStep, PROVISIONER, volumeFor } from "./plan.ts";

const MI = 2 ** 20;

function pending(storage: string, annotations: Record<string, string> = {}): Claim {
  const scheduled = {
    "volume.kubernetes.io/storage-provisioner": PROVISIONER,
    "volume.kubernetes.io/selected-node": "n2",
  };
  return {
    metadata: { name: "data", uid: "1", annotations: { ...scheduled, ...annotations } },
    spec: { resources: { requests: { storage } } },
  };
}

const bound = (storage: string): Claim => ({
  ...pending(storage),
  status: { phase: "Bound", capacity: { storage: "1Gi" } },
});
const volume = (policy?: string) => volumeFor(pending("1Gi"), "n2", 1024 * MI, policy);

test.each([
  ["1Gi", 1024],
  ["1G", 954],
  ["1e9", 954],
  ["1288490188800m", 1229],
  ["10Mi", 300],
])("a PVC for %s gets %i MiB on the node that the scheduler chose", (storage, mebibytes) => {
  const step = nextStorageStep(pending(storage), undefined);
  expect(step).toMatchObject({ kind: "provision", node: "n2", bytes: mebibytes * MI });
});

test("a PVC is left alone before it has a node, and if it is for another provisioner", () => {
  for (const annotation of ["selected-node", "storage-provisioner"]) {
    const claim = pending("1Gi", { [`volume.kubernetes.io/${annotation}`]: "" });
    expect(nextStorageStep(claim, undefined)).toEqual({ kind: "none" });
  }
});

test("a volume grows when its PVC asks for more than it has", () => {
  expect(nextStorageStep(bound("1Gi"), volume())).toEqual({ kind: "none" });
  expect(nextStorageStep(bound("2Gi"), volume())).toMatchObject({ kind: "expand", node: "n2", bytes: 2048 * MI });
});

test("a released volume is deleted unless it is to be retained", () => {
  const status = { phase: "Released" };
  expect(nextStorageStep(undefined, { ...volume(), status })).toEqual({ kind: "delete", node: "n2" });
  expect(nextStorageStep(undefined, { ...volume("Retain"), status })).toEqual({ kind: "none" });
});
