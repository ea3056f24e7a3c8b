import { expect, test } from "vitest";
import { cnpg, converted, crunchy, stackGres, zalando } from "../../../../test/convert/support.ts";
import { majorOfImage } from "./version.ts";

test.each([
  ["ghcr.io/cloudnative-pg/postgresql:18.1-standard-trixie@sha256:15ab", 18],
  ["example.com/vectorchord:16.9-0.4.3", 16],
  ["example.com/postgis:17-3.5", 17],
  ["example.com/crunchy-postgres:ubi8-15.3-0", 15],
  ["example.com/pgvector:0.8.0-pg17", 17],
  ["example.com/timescaledb-ha:pg16.4-ts2.17.1", 16],
  ["example.com/postgresql:18beta1", 18],
  ["registry:5000/postgres:14", 14],
  ["registry:17/postgres", undefined],
  ["example.com/postgres-17:latest", undefined],
  ["example.com/postgres@sha256:17ab", undefined],
  ["example.com/postgres:2025.01", undefined],
  ["example.com/postgres:v1.2.3", undefined],
  ["example.com/postgres:17ab3f0", undefined],
])("the image %s has the version %s", (image, major) => expect(majorOfImage(image)).toBe(major));

test.each([
  cnpg({ imageName: undefined }, "postgres-17"),
  cnpg({ imageName: "example.com/postgres:${TAG}" }),
  stackGres({ postgres: { version: "latest" } }),
  zalando({ postgresql: undefined, dockerImage: "example.com/spilo-17:4.0" }),
  crunchy({ postgresVersion: undefined }),
])("a version that $kind does not state is asked for, and then taken", (cluster) => {
  const questions = converted([cluster]).notes.filter(({ verdict }) => verdict === "needed");
  expect(questions).toMatchObject([{ message: expect.stringContaining("--postgres-version") }]);
  const answered = converted([cluster], { postgresVersion: 16 });
  expect(answered.spec.postgres.version).toBe(16);
  expect(answered.notes.map(({ verdict }) => verdict)).not.toContain("needed");
});

test("a stated version wins over the option", () => {
  const { spec, said } = converted([cnpg()], { postgresVersion: 16 });
  expect(spec.postgres.version).toBe(17);
  expect(said("imageName")).toMatch(/--postgres-version 16 was not used/);
});

test("a version that is too old needs a newer one, and loses its image", () => {
  const old = cnpg({ imageName: "postgres:12.4" });
  expect(converted([old]).said("imageName")).toMatch(/needed: PostgreSQL 12 is older/);
  const { version, image } = converted([old], { postgresVersion: 17 }).spec.postgres;
  expect([version, image]).toEqual([17, undefined]);
});

test("a catalog's major is the version, even if the catalog is missing", () => {
  const imageCatalogRef = { kind: "ImageCatalog", name: "shared", major: 16 };
  const { spec, said } = converted([cnpg({ imageName: undefined, imageCatalogRef })]);
  expect([spec.postgres.version, spec.postgres.image]).toEqual([16, undefined]);
  expect(said("imageCatalogRef.name")).toMatch(/unsupported: ImageCatalog shared is not in the input/);
});

test("a variable for the major version is passed through", () => {
  expect(converted([zalando({ postgresql: { version: "${PG:=17}" } })]).spec.postgres.version).toBe("${PG:=17}");
});

test("a version in a variable's default is used and pointed out, and yields to the option", () => {
  const cluster = cnpg({ imageName: "${IMAGE:=example.com/postgres:18.4-trixie}" });
  expect(converted([cluster]).spec.postgres.version).toBe(18);
  expect(converted([cluster]).said("imageName")).toMatch(/by a variable's default/);
  expect(converted([cluster], { postgresVersion: 17 }).spec.postgres).toMatchObject({
    version: 17,
    image: expect.any(String),
  });
});
