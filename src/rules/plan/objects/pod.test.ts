import { expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";

const podWith = (spec: object) => World.ready({ instances: 1, podTemplate: { spec } }).pod("shop-1").spec!;

test("a template is merged by name", () => {
  const spec = podWith({
    securityContext: { runAsUser: 26 },
    containers: [
      { name: "exporter", image: "e" },
      { name: "postgres", env: [{ name: "TZ", value: "UTC" }] },
    ],
    volumes: [{ name: "howdah-tmp", ephemeral: {} }],
  });
  expect(spec.securityContext).toMatchObject({ runAsUser: 26, fsGroup: 26, runAsNonRoot: true });
  expect(spec.containers.map(({ name }) => name)).toEqual(["postgres", "exporter"]);
  expect(spec.containers[0]?.env?.map(({ name }) => name)).toEqual(expect.arrayContaining(["PGDATA", "TZ"]));
  expect(spec.volumes).toContainEqual({ name: "howdah-tmp", ephemeral: {} });
});

test("a template's spreading is added to Howdah's", () => {
  const field = "preferredDuringSchedulingIgnoredDuringExecution";
  const spec = podWith({ affinity: { podAntiAffinity: { [field]: [{ weight: 1 }] } } });
  expect(spec.affinity?.podAntiAffinity?.[field]).toMatchObject([{ weight: 100 }, { weight: 50 }, { weight: 1 }]);
});

test("a template cannot take away what the agent needs", () => {
  const containers = [{ name: "postgres", image: "other", command: ["sleep"] }];
  expect(podWith({ containers, serviceAccountName: "default", terminationGracePeriodSeconds: 1 })).toMatchObject({
    containers: [{ image: "postgres:17", command: expect.arrayContaining(["/howdah/agent.cjs"]) }],
    serviceAccountName: "shop.agent",
    terminationGracePeriodSeconds: 60,
  });
});
