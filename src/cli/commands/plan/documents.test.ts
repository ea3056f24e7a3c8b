import { expect, test } from "vitest";
import { readClusters } from "./documents.ts";

const head = (name) => `apiVersion: howdah.dev/v1\nkind: PgCluster\nmetadata: {name: ${name}}\n`;
const shop = { apiVersion: "howdah.dev/v1", kind: "PgCluster", metadata: { name: "shop" } };
const read = (content) => readClusters(Buffer.from(content), "db.yaml");

test.each([
  ["among other and empty documents", `---\n# note\n---\napiVersion: v1\nkind: Secret\n---\n${head("shop")}---\n`],
  [
    "beside Howdah's other kinds",
    ["PgBackup", "PgOperation", "PgCluster"].map((kind) => head("shop").replace("PgCluster", kind)).join("---\n"),
  ],
  ["in a List", JSON.stringify({ apiVersion: "v1", kind: "List", items: [shop] })],
  ["as JSON with tabs", JSON.stringify(shop, null, "\t")],
  ["with a BOM and CRLF", `\uFEFF${head("shop").replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\uFEFF${head("shop")}`, "utf16le")],
  [
    "beside another operator's kind of the same name",
    `apiVersion: crunchydata.com/v1\nkind: Pgcluster\n---\n${head("shop")}`,
  ],
])("a cluster is found %s", (_, content) => expect(read(content)).toEqual([shop]));

test("scalars mean what they mean to kubectl", () => {
  const spec =
    "{a: on, b: Off, c: y, d: 'off', e: 0400, f: '200', g: 1.1, h: 2026-01-02, i: 1:30, j: e3, k: 1_000, l: ~}";
  expect(read(`${head("shop")}spec: ${spec}`)[0].spec).toEqual({
    ...{ a: true, b: false, c: true, d: "off", e: 256, f: "200" },
    ...{ g: 1.1, h: "2026-01-02", i: "1:30", j: "e3", k: 1000, l: null },
  });
});

test("anchors and merge keys are resolved", () => {
  const spec = "spec:\n  requests: &base {cpu: 1, memory: 1Gi}\n  limits: {<<: *base, cpu: 2}\n";
  expect(read(head("shop") + spec)[0].spec.limits).toEqual({ cpu: 2, memory: "1Gi" });
});

test.each([
  [
    `${head("a")}---\n${head("b")}spec: [\n`,
    /^db.yaml, document 2: it is not valid YAML or JSON: .* line \d+, column \d+$/,
  ],
  [`${head("a")}spec: {instances: 1, instances: 2}`, /keys must be unique at line 4/],
  [`${head("a")}spec: *nowhere`, /document 1: .*nowhere/],
  [head("a").replace("PgCluster", "PgClutser"), /no kind "PgClutser"/],
  [head("a").replace("howdah.dev", "howdah.io"), /no kind "PgCluster" of "howdah.io\/v1"/],
  ["instances: 3", /lacks apiVersion or kind/],
  [head("off"), /needs metadata.name.*as text/],
])("a broken file is refused with the place and the cause", (content, refusal) => {
  expect(() => read(content)).toThrow(refusal);
});
