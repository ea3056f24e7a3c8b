import { expect, test } from "vitest";
import { isLoopback, parseReference } from "./reference.ts";

test.each([
  ["registry.example/team/howdah:1.0", "registry.example", "team/howdah", "1.0"],
  ["localhost:5000/howdah:v1_rc-2", "localhost:5000", "howdah", "v1_rc-2"],
  ["localhost/howdah:1", "localhost", "howdah", "1"],
  ["[::1]:5000/howdah:1", "[::1]:5000", "howdah", "1"],
  ["team/howdah:1", "docker.io", "team/howdah", "1"],
  ["howdah:1", "docker.io", "library/howdah", "1"],
  ["index.docker.io/team/howdah:1", "docker.io", "team/howdah", "1"],
])("%s", (text, registry, repository, tag) => {
  expect(parseReference(text)).toEqual({ registry, repository, tag });
});

test.each([
  "",
  "howdah",
  "localhost:5000/howdah",
  "localhost:99999/howdah:1",
  "registry.example/Howdah:1",
  "registry.example//howdah:1",
  "registry.example/../howdah:1",
  "https://registry.example/howdah:1",
  "registry.example/howdah@sha256:0a1b",
])("%j is refused", (text) => {
  expect(() => parseReference(text)).toThrow("is not an image name with a tag");
});

test("only this machine is loopback", () => {
  const hosts = ["localhost:5000", "127.0.0.1", "[::1]:80", "localhost.example", "127.0.0.1.example"];
  expect(hosts.map(isLoopback)).toEqual([true, true, true, false, false]);
});
