import { expect, test } from "vitest";
import { parseRelationFile } from "./relation-files.ts";

test.each([
  ["base/5/16384", { tablespace: 1663, database: 5, node: 16384 }],
  ["base/5/16384_vm.12", { tablespace: 1663, database: 5, node: 16384 }],
  ["global/1260", { tablespace: 1664, node: 1260 }],
  ["pg_tblspc/16400/PG_17_202406281/5/16401.1", { tablespace: 16400, database: 5, node: 16401 }],
  ["global/pg_control", undefined],
])("%s", (path, file) => {
  expect(parseRelationFile(path)).toEqual(file);
});
