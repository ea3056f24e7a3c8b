import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { convert } from "../../src/cli/convert/convert.ts";
import type { ClusterDraft } from "../../src/cli/convert/core/draft.ts";
import type { ConvertOptions } from "../../src/cli/convert/core/source.ts";
import { readDocuments } from "../../src/api/documents.ts";

const FOLDER = join(import.meta.dirname, "fixtures");

export const fixtureNames = readdirSync(FOLDER);
export const fixturePath = (name: string) => join(FOLDER, name);
export const fixture = (name: string) => readFileSync(fixturePath(name), "utf8");

export const valuesIn = (text: string) => readDocuments(Buffer.from(text), "db.yaml").map(({ value }) => value);

/** Converts a text, or objects. `said` gives the notes on the fields whose path ends as given, a line each. */
export function converted(input: string | unknown[], options?: ConvertOptions) {
  const values = typeof input === "string" ? valuesIn(input) : input;
  const { manifests, notes } = convert(
    values.map((value, index) => ({ value, place: `db.yaml, document ${index + 1}` })),
    options,
  );
  const said = (path: string) =>
    notes
      .filter((note) => note.verdict !== "mapped" && (path === "" ? note.path === "" : note.path.endsWith(path)))
      .map(({ verdict, message }) => `${verdict}: ${message}`)
      .join("\n");
  return { manifests, notes, said, spec: manifests[0]?.spec as ClusterDraft };
}

/** Fills in variables as Flux does when none is set. */
export { filledIn } from "../../src/cli/convert/core/variables.ts";

const object = (apiVersion: string, kind: string, name: string, spec: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  spec,
});

export const cnpgObject = (kind: string, name: string, spec: object) =>
  object("postgresql.cnpg.io/v1", kind, name, spec);
export const stackGresObject = (kind: string, name: string, spec: object) =>
  object("stackgres.io/v1", kind, name, spec);

// The least cluster of each operator, with some fields more.

export const cnpg = (spec: object = {}, name = "shop") =>
  cnpgObject("Cluster", name, { instances: 3, imageName: "postgres:17", storage: { size: "1Gi" }, ...spec });

export const stackGres = (spec: object = {}) =>
  stackGresObject("SGCluster", "shop", {
    ...{ instances: 3, postgres: { version: "17" }, pods: { persistentVolume: { size: "1Gi" } } },
    ...spec,
  });

export const instanceSet = { dataVolumeClaimSpec: { resources: { requests: { storage: "1Gi" } } } };

export const crunchy = (spec: object = {}) =>
  object("postgres-operator.crunchydata.com/v1beta1", "PostgresCluster", "shop", {
    ...{ postgresVersion: 17, instances: [instanceSet] },
    ...spec,
  });

export const zalando = (spec: object = {}) =>
  object("acid.zalan.do/v1", "postgresql", "shop", {
    ...{ numberOfInstances: 3, postgresql: { version: "17" }, volume: { size: "1Gi" } },
    ...spec,
  });
