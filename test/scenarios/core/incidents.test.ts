// Outages that people had with other PostgreSQL operators.
import { describe, expect } from "vitest";
import { postgresImage } from "../../../src/cli/image/postgres.ts";
import { unlessGone } from "../../../src/cli/sandbox/files.ts";
import { expectUnbrokenArchive, OFFSITE, provideKeys } from "../support/backups.ts";
import { NEXT, upgradeOperator } from "../support/operator-upgrade.ts";
import { courseOf } from "../support/rollout.ts";
import { applyObjects, kubectl, scenario } from "../support/scenario.ts";
import type { Stage } from "../support/trial.ts";
import { idleSidecar, mutatePods } from "../support/webhook.ts";

describe("a sidecar keeps a pod Running whose postgres container is never restarted", () => {
  async function before(stage: Stage) {
    await provideKeys(stage);
    await mutatePods(stage, ({ spec }, operation) => {
      if (operation !== "CREATE") return;
      spec!.restartPolicy = "Never";
      spec!.containers.push(idleSidecar("backup"));
    });
  }

  scenario(
    "the rollout finishes, and the ended container's pod is replaced",
    { alone: true, spec: { instances: 2, backups: { repositories: [OFFSITE] } }, before, outages: 2 },
    async (trial) => {
      const { sandbox, cluster, ledger } = trial;
      await cluster.becomes("BackedUp");
      await sandbox.restartKubelet(await cluster.primaryNode());
      cluster.mayRestart("pod");
      cluster.mayRestart("postmaster", "shop-1");
      const course = await courseOf(trial, () =>
        cluster.patch({ resources: { requests: { cpu: "10m" }, limits: { cpu: 2 } } }),
      );
      expect(course).toMatchObject({ ended: ["shop-2", "shop-1"], promotions: 1 });

      const pod = await cluster.pod("shop-2");
      expect(pod.spec).toMatchObject({
        restartPolicy: "Never",
        containers: [{ resources: { limits: { cpu: "2" } } }, {}],
      });
      cluster.mayRestart("pod", "shop-2");
      for (const { pid } of sandbox.processesOf(pod).filter(({ container }) => container === "postgres")) {
        unlessGone(() => sandbox.signal(pid, "SIGKILL"));
      }
      await expect.poll(async () => (await cluster.pod("shop-2")).metadata.uid).not.toBe(pod.metadata.uid);
      await ledger.resumes();
      expect((await cluster.events()).map(({ message }) => message)).toContain(
        "The postgres container of shop-2 has ended and was not restarted",
      );
      await expectUnbrokenArchive(trial);
    },
  );
});

describe("a security upgrade", () => {
  for (const [method, fewestUp, spare] of [
    ["InPlace", 1, []],
    ["Surge", 2, ["shop-3"]],
  ] as const) {
    scenario(
      `${method}: standby first, one switchover, each member once`,
      { alone: true, spec: { instances: 2 }, outages: 1 },
      async (trial) => {
        const { cluster } = trial;
        await upgradeOperator(trial);
        // The new operator has looked at the cluster once it has answered a change.
        await cluster.patch({ metadata: { labels: { seen: "yes" } } });
        expect((await cluster.ready()).pending).toBeUndefined();
        expect(cluster.watch.needless()).toEqual([]);

        cluster.mayRestart("pod");
        cluster.mayRestart("postmaster", "shop-1");
        const course = await courseOf(trial, () => cluster.operate({ securityUpgrade: { method } }));

        expect(course).toEqual({ ended: ["shop-2", "shop-1", ...spare], promotions: 1, fewestUp });
        for (const member of ["shop-1", "shop-2"]) {
          expect(cluster.restarts()[member]).toMatchObject({ pod: 1, container: 1 });
          expect((await cluster.pod(member)).spec?.initContainers?.[0]?.image).toBe(NEXT);
        }
      },
    );
  }
});

describe("a scanner's webhook rewrites every pod", () => {
  const MIRRORED = "mirror.sandbox.local/postgres:17";
  let scans = 0;

  async function before(stage: Stage) {
    await stage.sandbox.raw.loadImage({ ...(await postgresImage("17")), reference: MIRRORED });
    const limits = [{ type: "Container", defaultRequest: { cpu: "10m", memory: "32Mi" }, default: { memory: "1Gi" } }];
    await applyObjects(stage.namespace, {
      apiVersion: "v1",
      kind: "LimitRange",
      metadata: { name: "defaults" },
      spec: { limits },
    });
    await mutatePods(stage, ({ metadata, spec }, operation) => {
      metadata.annotations = {
        ...metadata.annotations,
        "scanner/images": `postgres:17 -> ${MIRRORED} (scan ${++scans})`,
      };
      metadata.labels = { ...metadata.labels, team: "rewritten" };
      if (operation !== "CREATE") return;
      spec!.volumes!.push({ name: "scanner", emptyDir: {} });
      for (const container of spec!.containers) {
        container.image = MIRRORED;
        container.env = [{ name: "SCANNED", value: "yes" }, ...(container.env ?? [])];
        container.volumeMounts = [{ name: "scanner", mountPath: "/scanner" }, ...(container.volumeMounts ?? [])];
      }
    });
  }

  const spec = { instances: 2, podTemplate: { spec: { containers: [idleSidecar("exporter")] } } };
  scenario(
    "nothing restarts, and nothing is fought over",
    { alone: true, spec, before },
    async ({ sandbox, cluster, ledger, namespace }) => {
      const scanned = { image: MIRRORED, resources: { limits: { memory: "1Gi" } } };
      expect((await cluster.pod("shop-1")).spec?.containers).toMatchObject([scanned, scanned]);

      await sandbox.stopOperator();
      await cluster.patch({ metadata: { labels: { team: "shop" } }, postgres: { parameters: { work_mem: "8MB" } } });
      await sandbox.startOperator();
      expect((await cluster.ready()).pending).toBeUndefined();
      expect(await cluster.sql("show work_mem")).toBe("8MB");

      const since = new Date();
      await kubectl(["annotate", "-n", namespace, "pods", "--all", "scanner/again=true"]);
      await ledger.advances(500);
      const toPods = sandbox
        .apiWrites(since)
        .filter(({ objectRef }) => objectRef?.namespace === namespace && objectRef.resource === "pods");
      expect(toPods).toEqual([]);
    },
  );
});
