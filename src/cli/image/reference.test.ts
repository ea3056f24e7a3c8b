import { expect, test } from "vitest";
import { checkReference, isTriedWithoutTls } from "./reference.ts";

test.each([
  "registry.example/team/howdah:1.0",
  "localhost:5000/howdah:v1_rc-2",
  "localhost/howdah:1",
  "[::1]:5000/howdah:1",
  "team/howdah:1",
  "howdah:1",
  "index.docker.io/team/howdah:1",
])("%s is accepted", (text) => {
  expect(() => checkReference(text)).not.toThrow();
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
  expect(() => checkReference(text)).toThrow("is not an image name with a tag");
});

test.each([
  ...["10.1.2.3", "172.16.0.1:5000", "172.31.0.1", "192.168.1.1", "[fd00::1]"].map((host) => [host, true]),
  ...["127.0.0.1.example", "a.localhost"].map((host) => [host, true]),
  ...["registry.example", "10.example", "172.32.0.1", "team"].map((host) => [host, false]),
])("whether crane would try %s without TLS", (host, tried) => {
  expect(isTriedWithoutTls(`${host}/howdah:1`)).toBe(tried);
});
