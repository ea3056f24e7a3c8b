import { expect, test } from "vitest";
import type { Pod } from "../api/resources.ts";
import { trimPod } from "./trim.ts";

test("a job's pod, which is not named as its PVCs are, can still be found by them", () => {
  const claims = ["shop-4", "shop-4.tablespace.cold"].map((claimName, at) => ({
    name: `volume-${at}`,
    persistentVolumeClaim: { claimName },
  }));
  const volumes = [...claims, { name: "howdah-tmp", emptyDir: {} }];
  const pod: Pod = { metadata: { name: "shop-4.job" }, spec: { containers: [], volumes } };
  trimPod(pod);
  expect(pod.spec?.volumes).toEqual(claims);
});
