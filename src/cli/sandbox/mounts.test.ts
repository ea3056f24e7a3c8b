import { expect, test } from "vitest";
import { parseMounts } from "./mounts.ts";

test("mounts are read with or without optional fields, and paths are unescaped", () => {
  const mountinfo = [
    "22 1 254:0 / / rw,relatime - ext4 /dev/vda rw",
    "90 22 7:0 / /run/a\\040b rw shared:4 master:2 - xfs /dev/loop0 rw",
  ].join("\n");
  expect(parseMounts(mountinfo)).toEqual([
    { path: "/", type: "ext4" },
    { path: "/run/a b", type: "xfs" },
  ]);
});
