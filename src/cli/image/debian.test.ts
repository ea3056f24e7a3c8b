import { expect, test } from "vitest";
import { plannedVersions } from "./debian.ts";

const PLAN = `Reading package lists...
Inst libc6 (2.41-12 Debian:13.1/stable [amd64])
Inst perl (5.40.1-6 Debian:13.1/stable [amd64]) []
Inst libperl5.40 (5.40.1-6 Debian:13.1/stable [amd64])
Conf libc6 (2.41-12 Debian:13.1/stable [amd64])
`;

test("a plan gives each package with its version", () => {
  expect(plannedVersions(PLAN, [])).toEqual({ libc6: "2.41-12", perl: "5.40.1-6", "libperl5.40": "5.40.1-6" });
});

test("an omission matches whole names only", () => {
  expect(Object.keys(plannedVersions(PLAN, ["perl", "libc"]))).toEqual(["libc6", "libperl5.40"]);
});
