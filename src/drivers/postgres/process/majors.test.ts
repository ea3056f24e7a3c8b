import { expect, test } from "vitest";
import { searchPathFor } from "./majors.ts";

const debian = (major: number) => `/usr/lib/postgresql/${major}/bin`;

test.each<[string, string[], string, string | undefined]>([
  ["another version is on the PATH", [debian(16), debian(17)], debian(17), debian(16)],
  ["none is on the PATH", ["/usr/pgsql-16/bin", "/usr/pgsql-17/bin"], "/usr/bin", "/usr/pgsql-16/bin"],
  ["the image lacks the version", [debian(17)], debian(17), undefined],
  ["the image has a build of its own", ["/opt/pg/bin", debian(16)], "/opt/pg/bin", undefined],
])("version 16, when %s", (_, servers, path, first) => {
  const resolve = (file: string) => (servers.some((each) => file === `${each}/postgres`) ? file : undefined);
  expect(searchPathFor("16", path, resolve)).toBe(first ? `${first}:${path}` : path);
});
