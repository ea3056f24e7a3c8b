import { expect, test } from "vitest";
import { cnpg, cnpgObject, converted, fixture } from "../../../../test/convert/support.ts";

const key = (name: string, key: string) => ({ name, key });

test("a cluster and its companions become one PgCluster", () => {
  const { manifests, spec, said } = converted(fixture("cnpg-plugin.yaml"));
  expect(manifests).toHaveLength(1);
  expect(spec).toMatchObject({
    instances: 2,
    postgres: { version: 17, hba: ["hostssl ledger all 10.0.0.0/8 scram-sha-256"], initdb: { locale: "C" } },
    storage: { size: "1Gi", wal: { size: "512Mi" } },
    resources: { requests: { cpu: "0.1", memory: "256Mi" }, limits: { cpu: "2", memory: "1Gi" } },
    durability: "Preferred",
    failover: { detectAfter: "10s" },
    updates: { policy: "Manual" },
    pooler: { instances: 1, mode: "transaction", parameters: { default_pool_size: "10" } },
    monitoring: { podMonitor: {}, queries: [{ name: "sessions", database: "ledger", labels: ["datname"] }] },
    services: { rw: { type: "NodePort" } },
  });
  expect(spec.roles).toEqual([
    { name: "ledger", passwordFrom: key("ledger-owner", "password") },
    { name: "postgres", secretName: "ledger-superuser" },
    { name: "audit_reader", memberOf: ["pg_read_all_data"], connectionLimit: 4 },
    { name: "analysts", attributes: ["nologin", "createdb"] },
  ]);
  expect(spec.backups?.repositories).toMatchObject([
    {
      name: "vault",
      s3: { bucket: "backups", path: "/finance", region: "eu-west-3", accessKeyId: key("store-keys", "id") },
      schedules: { full: "15 3 * * *" },
      retention: { days: 28 },
    },
  ]);
  expect(spec.services?.additional).toContainEqual({ name: "ledger-bouncer", target: "pooler" });
  expect(said("")).toMatch(/Name clash: CloudNativePG gives its pods, PVCs and Services/);
});

test("what the operator and the server fill in is no loss, and a finished backup is not taken again", () => {
  const { manifests, notes, spec } = converted(fixture("cnpg-exported.yaml"));
  expect(notes.filter(({ verdict }) => verdict === "unsupported")).toEqual([]);
  expect(manifests.map(({ metadata }) => metadata)).toEqual([
    { name: "tickets", labels: { "app.kubernetes.io/name": "tickets" } },
  ]);
  expect(spec.postgres).toMatchObject({ version: 18, image: "registry.example.com/postgresql:18.1" });
  expect(spec.postgres.parameters).toEqual({ archive_timeout: "5min", wal_level: "logical" });
  expect(spec.backups?.repositories?.[0]?.azure).toMatchObject({ account: "ticketstore", container: "dumps" });
});

const backup = { barmanObjectStore: { destinationPath: "s3://b" } };
const scheduled = (name: string, spec: object) =>
  cnpgObject("ScheduledBackup", name, { cluster: { name: "shop" }, ...spec });

test.each([
  ["30 0 2 * * SUN", "0 2 * * SUN", /no seconds/],
  ["0 2 * * *", "0 2 * * *", /CloudNativePG takes the first of these five fields for seconds/],
  ["@daily", "@daily", /^$/],
])("the schedule %s becomes %s", (schedule, full, note) => {
  const { spec, said } = converted([cnpg({ backup }), scheduled("nightly", { schedule })]);
  expect(spec.backups?.repositories?.[0]?.schedules).toEqual({ full });
  expect(said("spec.schedule")).toMatch(note);
});

test("a second schedule is reported, and a suspended one takes no place", () => {
  const schedules = [{ schedule: "@hourly", suspend: true }, { schedule: "@daily" }, { schedule: "@weekly" }];
  const { spec, notes } = converted([cnpg({ backup }), ...schedules.map((each, at) => scheduled(`s${at}`, each))]);
  expect(spec.backups?.repositories?.[0]?.schedules).toEqual({ full: "@daily" });
  expect(notes).toContainEqual(expect.objectContaining({ object: "ScheduledBackup s2", verdict: "unsupported" }));
});

test("a missing ObjectStore is named", () => {
  const plugins = [{ name: "barman-cloud.cloudnative-pg.io", parameters: { barmanObjectName: "vault" } }];
  const { spec, said } = converted([cnpg({ plugins })]);
  expect(spec.backups).toBeUndefined();
  expect(said("barmanObjectName")).toMatch(/unsupported: ObjectStore vault is not in the input/);
});

test.each([
  [{}, undefined],
  [{ minSyncReplicas: 1, maxSyncReplicas: 2 }, "Required"],
  [{ maxSyncReplicas: 1 }, "Preferred"],
  [{ postgresql: { synchronous: { method: "any", number: 1 } } }, "Required"],
])("%j has the durability %s", (fields, durability) => {
  expect(converted([cnpg(fields)]).spec.durability).toBe(durability);
});

test("a cluster that was recovered keeps its database", () => {
  const { spec } = converted([cnpg({ bootstrap: { recovery: { source: "old", database: "wiki" } } })]);
  expect(spec.databases).toEqual([{ name: "wiki", owner: "wiki" }]);
});

test("only a cluster that gets Howdah's service account is told of its name", () => {
  const annotated = { serviceAccountTemplate: { metadata: { annotations: { "example.com/role": "backups" } } } };
  expect(converted([cnpg(annotated)]).said("")).toContain("<name>.agent");
  expect(converted([cnpg({ serviceAccountName: "own" })]).said("")).not.toContain("<name>.agent");
});
