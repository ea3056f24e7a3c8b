import { expect, test } from "vitest";
import { converted, fixture, zalando } from "../../../../test/convert/support.ts";

test("users, prepared databases, windows, the pooler and Spilo's backups are converted", () => {
  const { spec } = converted(fixture("zalando-prepared.yaml"));
  const role = (name: string) => spec.roles?.find((each) => each.name === name);
  expect(role("head_librarian")).toMatchObject({
    attributes: ["superuser", "createdb"],
    secretName: "head-librarian.acid-library.credentials.postgresql.acid.zalan.do",
  });
  expect(role("readers")).toEqual({ name: "readers", attributes: ["nologin"] });
  expect(role("catalogue_writer_user")?.memberOf).toEqual(["catalogue_writer"]);
  expect(role("catalogue_drafts_owner")).toBeUndefined();
  expect(spec).toMatchObject({
    postgres: {
      hba: ["hostssl all +zalandos all reject", "host all all 0.0.0.0/0 md5", "host all all all reject"],
      initdb: { dataChecksums: true },
    },
    durability: "Preferred",
    updates: {
      windows: [
        { start: "0 1 * * *", duration: "5h" },
        { start: "30 0 * * SAT", duration: "210m" },
      ],
    },
    databases: [
      { name: "loans", owner: "head_librarian" },
      { name: "catalogue", owner: "catalogue_owner", extensions: [{ name: "pg_trgm", schema: "public" }] },
    ],
    pooler: { instances: 1, mode: "transaction", parameters: { max_db_connections: "40" } },
    backups: {
      repositories: [{ s3: { bucket: "backups" }, schedules: { full: "45 1 * * *" }, retention: { full: 6 } }],
    },
    podTemplate: { spec: { containers: [{ name: "postgres", env: [{ name: "TZ" }] }] } },
  });
});

test("a sidecar keeps the login that the operator gave it, and finds the socket", () => {
  const { spec } = converted(fixture("zalando-sidecars.yaml"));
  const [postgres, exporter] = spec.podTemplate?.spec?.containers ?? [];
  expect(postgres?.volumeMounts).toEqual([{ name: "words", mountPath: "/opt/words" }]);
  expect(exporter?.volumeMounts).toEqual([{ name: "howdah-run", mountPath: "/var/run/postgresql" }]);
  expect(exporter?.ports).toEqual([{ containerPort: 9187 }]);
  expect(exporter?.env?.[3]?.valueFrom?.secretKeyRef?.name).toBe(spec.roles?.at(-1)?.secretName);
  expect(spec.durability).toBe("Required");
  expect(spec.services?.rw?.loadBalancerSourceRanges).toEqual(["192.0.2.0/24"]);
});

test("a Secret whose old name Howdah needs for itself gets a new one", () => {
  const { spec, said } = converted([zalando({ users: { shop: [] } })]);
  expect(spec.roles?.[0]).toEqual({ name: "shop" });
  expect(said("")).toMatch(/changed: The Secret of shop is shop-shop/);
});

test("empty preparedDatabases is a database with the cluster's name", () => {
  expect(converted([zalando({ preparedDatabases: {} })]).spec.databases).toMatchObject([
    { name: "shop", owner: "shop_owner", schemas: [{ name: "data", owner: "shop_data_owner" }] },
  ]);
});

test("no instances is hibernation", () => {
  expect(converted([zalando({ numberOfInstances: 0 })]).spec).toMatchObject({ instances: 1, hibernate: true });
});

test("a key that stands in the manifest is shown nowhere", () => {
  const variables = { WAL_S3_BUCKET: "b", AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "hunter2" };
  const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
  const { manifests, notes, said } = converted([zalando({ env })]);
  expect(said("env[2].value")).toMatch(/Put it in shop-wal-g-keys, as secret-access-key/);
  expect(JSON.stringify([manifests, notes])).not.toContain("hunter2");
});

test("a variable in a role's name stays whole in its Secret's name", () => {
  const { spec } = converted([zalando({ users: { "${DB_USER}_ro": [] } })]);
  expect(spec.roles?.[0]?.secretName).toBe("${DB_USER}-ro.shop.credentials.postgresql.acid.zalan.do");
});
