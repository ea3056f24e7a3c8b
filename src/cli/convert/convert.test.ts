import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import {
  cnpg,
  cnpgObject,
  converted,
  filledIn,
  fixture,
  fixtureNames,
  valuesIn,
  zalando,
} from "../../../test/convert/support.ts";
import { isRecord } from "./core/field.ts";
import { manifestsText } from "./output.ts";
import { reportText } from "./report.ts";

type Path = (string | number)[];

/** Every value in a tree, with its path. */
function walk(value: unknown, path: Path = []): [Path, unknown][] {
  const children = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
  return [[path, value], ...children.flatMap(([key, child]) => walk(child, [...path, key]))];
}

function replaced(tree: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const copy = Array.isArray(tree) ? [...tree] : { ...(tree as object) };
  return Object.assign(copy, { [key]: replaced((tree as never)[key], rest, value) });
}

const mapValues = (value: unknown, change: (entries: [string, unknown][]) => [string, unknown][]): unknown => {
  if (Array.isArray(value)) return value.map((item) => mapValues(item, change));
  if (!isRecord(value)) return value;
  return Object.fromEntries(change(Object.entries(value).map(([key, item]) => [key, mapValues(item, change)])));
};

const result = (input: string | unknown[]) => {
  const { manifests, notes } = converted(input);
  return manifestsText(manifests) + reportText(notes, true);
};

const pathText = (path: Path) =>
  path
    .map((key) => (typeof key === "string" && /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`))
    .join("")
    .slice(1);

describe.each(fixtureNames)(
  "%s",
  (name) => {
    const text = fixture(name);
    const objects = valuesIn(text).flatMap((value) => (isRecord(value) ? ((value.items as unknown[]) ?? [value]) : []));
    const isSource = ([index]: Path) => (objects[index as number] as { apiVersion: string }).apiVersion !== "v1";
    const inSpecs = walk(objects).filter(([path]) => path[1] === "spec" && isSource(path));
    const titleOf = ([index]: Path) => {
      const { kind, metadata } = objects[index as number] as { kind: string; metadata: { name: string } };
      return `${kind} ${metadata.name}`;
    };
    /** Whether a note other than `mapped` is on this field, or on one that holds it. */
    const isNoted = (notes: ReturnType<typeof converted>["notes"], path: Path) =>
      notes.some(
        (note) =>
          note.object === titleOf(path) &&
          !["mapped", "check"].includes(note.verdict) &&
          path.some((_, length) => pathText(path.slice(1, length + 1)) === note.path),
      );

    test("is the same when it is saved in another way", () => {
      const saved = (options: object, values = objects) =>
        values.map((value) => stringify(value, { compat: "yaml-1.1", ...options })).join("---\n");
      const quoteAll = (entries: [string, unknown][]) =>
        entries.map(([key, value]): [string, unknown] => [
          key,
          /number|boolean/.test(typeof value) ? `${value}` : value,
        ]);
      const ways = {
        windows: `\uFEFF${text.replaceAll("\n", "\r\n")}`,
        oldMac: text.replaceAll("\n", "\r"),
        json: JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }, null, "\t"),
        singleQuotes: saved({ defaultStringType: "QUOTE_SINGLE" }),
        flow: saved({ collectionStyle: "flow" }),
        reversedKeys: saved({}, mapValues(objects, (entries) => entries.reverse()) as unknown[]),
      };
      for (const [way, variant] of Object.entries(ways)) expect(result(variant), way).toBe(result(text));
      expect(converted(mapValues(objects, quoteAll) as unknown[]).manifests).toEqual(converted(text).manifests);
    });

    test("has no map in which a field that was never seen goes unmentioned", () => {
      for (const [path] of inSpecs.filter(([, value]) => isRecord(value))) {
        const added = [...path, "novel"];
        const { manifests, notes } = converted(replaced(objects, added, "x") as unknown[]);
        expect(isNoted(notes, added) || JSON.stringify(manifests).includes("novel"), added.join(".")).toBe(true);
      }
    });

    test("has no field that is called mapped and has no effect", () => {
      const [usual, { notes }] = [result(objects), converted(objects)];
      const idle = inSpecs.filter(([path, value]) => {
        if (typeof value === "object") return false;
        const others =
          typeof value === "string" ? [`${value}x`, "7"] : [typeof value === "number" ? value + 1 : !value];
        const hasEffect = others.some((other) => result(replaced(objects, path, other) as unknown[]) !== usual);
        return !hasEffect && !isNoted(notes, path);
      });
      expect(idle.map(([path]) => `${titleOf(path)} ${pathText(path.slice(1))}`)).toEqual([]);
    });

    test("is converted, or refused in words, with any value of the wrong type", () => {
      for (const [path] of inSpecs) {
        for (const wrong of [null, "${X}", 0, [[]], { a: {} }]) {
          expect(() => converted(replaced(objects, path, wrong) as unknown[]), path.join(".")).not.toThrow();
        }
      }
    });
  },
  120_000,
);

test("variables may be filled in before or after converting", () => {
  const text = fixture("cnpg-flux.yaml");
  const output = manifestsText(converted(text).manifests);
  expect(output).toContain("instances: ${REPLICAS:=3}\n");
  expect(output).toContain("size: ${SIZE:=${USUAL_SIZE:=10Gi}}\n");
  const [after] = valuesIn(filledIn(output)) as [{ spec: object }];
  const { spec: before } = converted(filledIn(text));
  const { parameters } = before.postgres;
  expect(after.spec).toMatchObject({
    ...before,
    postgres: { ...before.postgres, parameters: { ...parameters, max_connections: 300 } },
  });
});

test("an object whose cluster is not in the input names it", () => {
  const { manifests, said } = converted([cnpgObject("Pooler", "front", { cluster: { name: "elsewhere" } })]);
  expect(manifests).toEqual([]);
  expect(said("")).toMatch(/unsupported: Its Cluster elsewhere is not in the input/);
});

test("objects belong to the cluster of their own namespace", () => {
  const inNamespace = (namespace: string, object: { metadata: object }) => ({
    ...object,
    metadata: { ...object.metadata, namespace },
  });
  const pooler = cnpgObject("Pooler", "front", { cluster: { name: "shop" } });
  const { manifests } = converted([inNamespace("a", cnpg()), inNamespace("b", cnpg()), inNamespace("b", pooler)]);
  expect(manifests.map(({ metadata, spec }) => [metadata.namespace, "pooler" in spec])).toEqual([
    ["a", false],
    ["b", true],
  ]);
});

test("a cluster that is given twice, and one name for two, are refused", () => {
  expect(() => converted([cnpg(), cnpg()])).toThrow(/Cluster shop is given twice: .*document 1 and .*document 2/);
  expect(() => converted([cnpg(), zalando()], { name: "store" })).toThrow(/--name is for one cluster/);
});

test("two clusters that would have one name are refused", () => {
  expect(() => converted([cnpg(), zalando()])).toThrow(/Cluster shop and postgresql shop would both be/);
});

test("a name that is too long is cut, and the old Services keep theirs", () => {
  const name = `${"long-".repeat(9)}name`;
  const { manifests, spec, said } = converted([cnpg({}, name)]);
  expect(manifests[0]?.metadata.name).toMatch(/^(long-){7}[0-9a-f]{5}$/);
  expect(said("metadata.name")).toMatch(/^changed/);
  expect(spec.services?.additional).toContainEqual({ name: `${name}-rw`, target: "rw" });
});

test("old names come with a warning, and can be left out", () => {
  expect(converted([zalando()]).said("")).toMatch(/Name clash: .*Service shop, Service shop-repl/);
  const { spec, said } = converted([zalando()], { oldNames: false });
  expect([spec.services, spec.roles]).toEqual([undefined, [{ name: "postgres" }]]);
  expect(said("")).not.toMatch(/clash/);
});

test("a missing size is asked for", () => {
  expect(converted([cnpg({ storage: {} })]).said("storage.size")).toMatch(/^needed: The volume needs a size/);
});

test("a value that Howdah's schema refuses is reported", () => {
  const { said } = converted([cnpg({ bootstrap: { initdb: { secret: { name: "<your secret>" } } } })]);
  expect(said("")).toMatch(/unsupported: Kubernetes will refuse spec.roles.0.passwordFrom.name/);
});

test.each([
  ["${LIBRARIES:=[]}", '${LIBRARIES:=""}'],
  ['${LIBRARIES:=["a", ${B}]}', "${LIBRARIES:=a,${B}}"],
])("%s for a list of libraries stays a variable", (list, text) => {
  const { spec, said } = converted([cnpg({ postgresql: { shared_preload_libraries: list } })]);
  expect(spec.postgres.parameters?.shared_preload_libraries).toBe(text);
  expect(said("shared_preload_libraries")).toMatch(/^changed: .*a text with commas/);
});
