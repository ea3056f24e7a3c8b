import { expect, test } from "vitest";
import { converted, crunchy, fixture, instanceSet } from "../../../../test/convert/support.ts";

test("instance sets, users, initial SQL, the pooler and a volume repository are converted", () => {
  const { spec } = converted(fixture("crunchy-volume.yaml"));
  expect(spec).toMatchObject({
    instances: 2,
    postgres: {
      hba: ['hostssl "orchard" "grower" all md5', "host all all all scram-sha-256", "host all all all reject"],
    },
    storage: { size: "1Gi", growTo: "2Gi" },
    placement: { antiAffinity: "Preferred", topologyKey: "topology.kubernetes.io/zone" },
    roles: [{ name: "postgres" }, { attributes: ["createdb"], secretName: "orchard-pguser-grower" }, {}],
    databases: [
      { name: "orchard", owner: "grower" },
      { name: "weather", owner: "grower" },
    ],
    scripts: [
      { sql: expect.stringContaining('grant all privileges on database "orchard" to "fruit-buyer"') },
      { database: "postgres", sql: "create role pickers;\n" },
      { database: "orchard", sql: "create table trees (id int primary key);\n" },
    ],
    pooler: { instances: 1, mode: "transaction", parameters: { max_client_conn: "300" } },
    backups: { repositories: [{ volume: { size: "1Gi", copies: 1 }, compression: "zstd", retention: { full: 2 } }] },
  });
  expect(JSON.stringify(spec)).not.toContain("postgres-operator.crunchydata.com");
});

test("keys in pgBackRest's files are asked for, and one in the manifest is shown nowhere", () => {
  const { manifests, notes, spec, said } = converted(fixture("crunchy-cloud.yaml"));
  expect(spec.backups?.repositories).toMatchObject([
    {
      s3: { endpoint: "https://objects.example.com:9000", path: "/harbour", pathStyle: true },
      encryptionKey: { name: "harbour-repo1-keys", key: "passphrase" },
      retention: { days: 14 },
    },
    { gcs: { bucket: "harbour", path: "/pgbackrest/repo2" } },
    { azure: { account: "harbourstore" } },
  ]);
  expect(spec.backups?.repositories?.[1]?.gcs).not.toHaveProperty("serviceAccountKey");
  expect(said("pgbackrest.configuration")).toMatch(/Put it in harbour-repo1-keys, as access-key-id/);
  expect(JSON.stringify([manifests, notes])).not.toContain("not-a-real-one");
});

test("with no users there is one with the cluster's name", () => {
  expect(converted([crunchy()]).spec).toMatchObject({
    instances: 1,
    roles: [{ name: "shop", secretName: "shop-pguser-shop" }],
    databases: [{ name: "shop", owner: "shop" }],
  });
});

test("a set that differs from the first is reported", () => {
  const instances = [instanceSet, { ...instanceSet, replicas: 2, priorityClassName: "low" }];
  const { spec, said } = converted([crunchy({ instances })]);
  expect(spec.instances).toBe(3);
  expect(said("instances[1].priorityClassName")).toMatch(/unsupported: Howdah's members are all alike/);
});

test("a password among a role's options is shown nowhere", () => {
  const { manifests, notes, said } = converted([crunchy({ users: [{ name: "a", options: "PASSWORD 'hunter2'" }] })]);
  expect(said("options")).toMatch(/^unsupported/);
  expect(JSON.stringify([manifests, notes])).not.toContain("hunter2");
});

test.each(['${DATABASES:=["${APP}"]}', "${DATABASES:=[${APP}]}"])("the databases %s are the default's", (databases) => {
  const { spec, said } = converted([crunchy({ users: [{ name: "${USER:=${APP}}", databases }] })]);
  expect(spec.databases).toEqual([{ name: "${APP}", owner: "${USER:=${APP}}" }]);
  expect(said("databases")).toMatch(/unsupported: .*its default was used/);
});

test("OpenShift needs no setting", () => {
  expect(converted([crunchy({ openshift: true })]).said("openshift")).toMatch(/^omitted/);
});
