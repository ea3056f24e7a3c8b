import { expect, test } from "vitest";
import { objectionTo, parametersFor, renderHba, renderParameters, standbyNames } from "./configuration.ts";

const installation = { data: "/data", run: "/run", port: 5432, toolkit: "/howdah" };
const choose = (parameters = {}, hba: string[] = []) => ({ parameters, hba });

test("only a leader with no sync set lets commits through unconfirmed", () => {
  expect(standbyNames({ members: [], required: 0 })).toBe("");
  expect(standbyNames({ members: ["shop-2", "shop-3"], required: 1 })).toBe('ANY 1 ("shop-2", "shop-3")');
  expect(standbyNames(undefined)).toBe('ANY 1 ("nobody.howdah")');
});

test("a user's value replaces a default, and never what the promises rest on", () => {
  const userConfig = choose({ wal_keep_size: "1GB", synchronous_commit: "off", synchronous_standby_names: "" });
  expect(parametersFor(installation, 17, userConfig, { member: "shop-1", admitsClients: true })).toMatchObject({
    wal_keep_size: "1GB",
    synchronous_commit: "on",
    synchronous_standby_names: 'ANY 1 ("nobody.howdah")',
  });
});

test("the pod's defaults yield to the user's values", () => {
  const pod = { ...installation, defaults: { shared_buffers: "1GB", maintenance_work_mem: "256MB" } };
  const parameters = parametersFor(pod, 17, choose({ shared_buffers: "2GB" }), { member: "a", admitsClients: true });
  expect(parameters).toMatchObject({ shared_buffers: "2GB", maintenance_work_mem: "256MB" });
});

test("pg_cron's jobs are background workers, unless the user has told them where to log in", () => {
  const workers = (parameters: object) =>
    parametersFor(installation, 17, choose(parameters), { member: "a", admitsClients: true })[
      "cron.use_background_workers"
    ];
  expect(workers({ shared_preload_libraries: "auto_explain, pg_cron" })).toBe("on");
  expect(workers({ shared_preload_libraries: "pg_cron", "cron.host": "/run" })).toBeUndefined();
  expect(workers({})).toBeUndefined();
});

test("a value with quotes and line breaks stays one value", () => {
  expect(renderParameters({ search_path: "a'\nfsync = off\\" })).toBe("search_path = 'a''\\nfsync = off\\\\'\n");
});

test("a user's rules come after the members' and before the default, and a refusal of clients before them", () => {
  const mine = "hostnossl all all all reject";
  const rules = renderHba(choose({}, [mine]), { admitsClients: false })
    .trim()
    .split("\n");
  expect(rules.slice(-5)).toEqual([
    "local all all reject",
    "host all all all reject",
    mine,
    "local all all scram-sha-256",
    "host all all all scram-sha-256",
  ]);
  expect(renderHba(choose(), { admitsClients: true })).not.toContain("host all all all reject");
});

test.each([
  [{ fsync: "off" }, "is set by Howdah"],
  [{ "a = 1\nfsync": "off" }, "is not a parameter name"],
  [{ wal_receiver_status_interval: "0s" }, "must be above 0"],
  [{ max_wal_senders: "2" }, "must be at least 10"],
])("%j is refused before Postgres is asked", (parameters, cause) => {
  expect(objectionTo(choose(parameters))).toContain(cause);
});
