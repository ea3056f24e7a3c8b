import { expect } from "vitest";
import { answerTo } from "../support/identities.ts";
import { bareScenario, DEFAULT_SPEC, kubectl } from "../support/scenario.ts";

const bind = (matchResources: object | null) =>
  kubectl([
    ...["patch", "validatingadmissionpolicybinding", "howdah-parameters", "--type=merge"],
    `--patch=${JSON.stringify({ spec: { matchResources } })}`,
  ]);

bareScenario(
  "a cluster that was stored with more parameters than the limits is served, and may change but not grow",
  { alone: true },
  async ({ cluster, namespace }) => {
    const many = Object.fromEntries(Array.from({ length: 1100 }, (_, index) => [`app.setting_${index}`, "on"]));
    const parameters = { ...many, "app.key": "x".repeat(140_000) };
    const exempt = { key: "kubernetes.io/metadata.name", operator: "NotIn", values: [namespace] };
    const set = (change: Record<string, string>) => answerTo(cluster.patch({ postgres: { parameters: change } }));

    await bind({ namespaceSelector: { matchExpressions: [exempt] } });
    try {
      const spec = { ...DEFAULT_SPEC, instances: 1, postgres: { ...DEFAULT_SPEC.postgres, parameters } };
      await expect.poll(() => answerTo(cluster.apply(spec))).toBe("accepted");
    } finally {
      await bind(null);
    }
    await cluster.ready();

    expect(await set({ "app.another": "on" })).toContain("at most 1000 entries");
    expect(await set({ "app.setting_1": "longer" })).toContain("at most 128 KiB");
    expect(await set({ "app.setting_1": "no" })).toBe("accepted");
    await expect.poll(() => cluster.sql("show app.setting_1")).toBe("no");
  },
);
