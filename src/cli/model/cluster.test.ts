import { expect, test } from "vitest";
import { clusterSpec } from "../../api/cluster.ts";
import type { StallStatus } from "../../api/cluster-status.ts";
import type { PgCluster } from "../../api/kinds.ts";
import { conditionsOf, type Verdict } from "../../rules/plan/status/conditions.ts";
import { byUrgency, summarize } from "./cluster.ts";
import { operationManifest, raisedRelease, restoredManifest } from "./manifests.ts";

function cluster(name: string, verdicts: Record<string, Verdict> = {}, spec: object = {}): PgCluster {
  const sound: Record<string, Verdict> = { Available: [true, "Serving", ""], Ready: [true, "Ready", ""] };
  return {
    metadata: { name, namespace: "sales", uid: "u", generation: 1 },
    spec: clusterSpec.parse({ instances: 1, postgres: { version: 17 }, storage: { size: "1Gi" }, ...spec }),
    status: {
      observedGeneration: 1,
      postgresVersion: 17,
      members: [{ name: `${name}-1`, role: "primary", state: "Serving" }],
      conditions: conditionsOf({ ...sound, ...verdicts }, { now: 0 }),
    },
  };
}

function stalled(stalls?: StallStatus[]): PgCluster {
  const each = cluster("stalled", { Stalled: [true, "Wrong", "It is wrong. Remedy: mend it."] });
  return { ...each, status: { ...each.status!, stalls } };
}

test("those that need a person come first, and a cluster that is being created is no outage", () => {
  const fleet = [
    cluster("asleep", { Available: [false, "Hibernated", "It hibernates."] }, { hibernate: true }),
    cluster("fine", { BackedUp: [false, "NoRepository", "It has no repository."] }),
    cluster("follower", { Available: [false, "Following", "It takes only reads."] }),
    cluster("new", { Available: [false, "Creating", "It is new."], Reconciling: [true, "Creating", "Founding."] }),
    cluster("overdue", { BackedUp: [false, "Overdue", "A backup is late."] }),
    stalled([{ reason: "DiskFull", cause: "The disk is full.", remedy: "raise storage.size." }]),
    cluster("down", { Available: [false, "NoPrimary", "There is an election."] }),
  ];
  const sorted = fleet.map((each) => summarize(each)).sort(byUrgency);
  expect(sorted.map(({ name, tone }) => `${name} ${tone}`).join()).toBe(
    "down bad,stalled bad,overdue warn,new busy,fine good,follower good,asleep idle",
  );
  expect(sorted[1]!.concerns).toEqual([{ tone: "bad", text: "The disk is full.", remedy: "raise storage.size." }]);
});

test.each(["Restoring", "Upgrading", "RollingBack", "Promoting"])("the stop of %s needs no person", (reason) => {
  const stopped = cluster("shop", {
    Available: [false, "PrimaryDown", "It is down."],
    Reconciling: [true, reason, "At work."],
  });
  expect(summarize(stopped).concerns).toEqual([{ tone: "busy", text: "At work." }]);
});

test("each stall keeps its own remedy", () => {
  const stalls = [
    { reason: "Wrong", cause: "a.b is wrong.", remedy: "mend it. Then wait." },
    { reason: "Gone", cause: "c is gone. It said: Remedy: none.", remedy: "make c. Soon." },
  ];
  expect(summarize(stalled(stalls)).concerns).toMatchObject([
    { text: "a.b is wrong.", remedy: "mend it. Then wait." },
    { text: "c is gone. It said: Remedy: none.", remedy: "make c. Soon." },
  ]);
});

test("the stall of an operator that lists none is shown whole", () => {
  expect(summarize(stalled()).concerns).toEqual([{ tone: "bad", text: "It is wrong. Remedy: mend it." }]);
});

test("the fullest volume counts, and a report that cannot be read counts for nothing", () => {
  const disk = { data: { sizeBytes: 100, usedBytes: 10 }, wal: { sizeBytes: 10, usedBytes: 9 }, walBytes: 9 };
  const report = { format: 1, podUid: "", address: "", epoch: 1, state: "Serving", pendingRestart: [], disk };
  const reports = { "shop-1": JSON.stringify({ ...report, primarySilent: false }) };
  expect(summarize(cluster("shop"), reports)).toMatchObject({ disk: 0.9, tone: "warn" });
  expect(summarize(cluster("shop"), { "shop-1": "{" })).toMatchObject({ disk: undefined, tone: "good" });
});

test("only an operation that can destroy data is tied to the cluster's uid", () => {
  expect(operationManifest(cluster("shop"), { finishUpgrade: {} }).spec.clusterUID).toBe("u");
  expect(operationManifest(cluster("shop"), { restart: {} }).spec.clusterUID).toBeUndefined();
});

test("a restored cluster takes over no name that is the original's", () => {
  const spec = {
    roles: [{ name: "app", secretName: "login" }],
    services: { additional: [{ name: "old", target: "rw" }] },
    tls: { secretName: "certificate" },
  };
  expect(JSON.stringify(restoredManifest(cluster("shop", {}, spec), "copy", {}))).not.toMatch(/login|old|certificate/);
});

test("an upgrade needs a later version, and a new image in place of a pinned one", () => {
  const pinned = (version: number) => cluster("shop", {}, { postgres: { version, image: `pg:${version}` } });
  expect(raisedRelease(cluster("shop"), 18)).toEqual({ version: 18 });
  expect(() => raisedRelease(cluster("shop"), 17)).toThrow(/runs PostgreSQL 17/);
  expect(() => raisedRelease(pinned(17), 18)).toThrow(/pins the image pg:17/);
  expect(raisedRelease(pinned(18), 18)).toEqual({ version: 18, image: "pg:18" });
});
