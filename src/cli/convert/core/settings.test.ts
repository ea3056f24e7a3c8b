// Parameters, HBA rules, schedules and placement, which every source reads in the same way.
import { expect, test } from "vitest";
import { cnpg, converted, crunchy, zalando } from "../../../../test/convert/support.ts";
import { reservedParameters } from "../../../api/parameters.ts";
import { cronOf, placeOf } from "./backups.ts";

test("no reserved parameter gets through, in any letter case, and each is named", () => {
  const parameters = Object.fromEntries(reservedParameters.map((name) => [name.toUpperCase(), "odd"]));
  const { spec, said } = converted([cnpg({ postgresql: { parameters } })]);
  expect(spec.postgres.parameters).toEqual(converted([cnpg()]).spec.postgres.parameters);
  for (const name of Object.keys(parameters)) expect(said(`.${name}`)).toMatch(/^unsupported: Howdah sets this/);
});

test("a library is preloaded only where the image can have it", () => {
  const parameters = { shared_preload_libraries: "bg_mon, pg_cron,auto_explain", "pg_stat_statements.max": 10 };
  const ownImage = converted([cnpg({ postgresql: { parameters } })]);
  expect(ownImage.spec.postgres.parameters?.shared_preload_libraries).toBe("pg_cron,auto_explain,pg_stat_statements");
  const spilo = converted([zalando({ postgresql: { version: 17, parameters } })]);
  expect(spilo.spec.postgres.parameters?.shared_preload_libraries).toBe("auto_explain,pg_stat_statements");
  expect(spilo.said("shared_preload_libraries")).toMatch(/unsupported: The default image lacks pg_cron/);
});

test.each([
  ["host all all 10.0.0.0 255.0.0.0 trust", /unsupported: trust/],
  ["local all all trust # for the sidecar", /unsupported: trust/],
  ["host all @admins all md5", /unsupported: .*reads a file/],
  ["hostssl replication streaming_replica all cert", /omitted/],
])("the rule %s is left out", (rule, note) => {
  const { spec, said } = converted([cnpg({ postgresql: { pg_hba: [rule] } })]);
  expect(spec.postgres.hba).toBeUndefined();
  expect(said("pg_hba[0]")).toMatch(note);
});

test("a database or a comment that says trust is no method, and an entry may hold several lines", () => {
  const lines = ["host trust all all md5", "host all all all md5 # never trust"];
  expect(converted([cnpg({ postgresql: { pg_hba: [`${lines.join("\n")}\n`] } })]).spec.postgres.hba).toEqual(lines);
});

test.each([
  ["0  1 * * ?", "0 1 * * *"],
  ["@midnight", "@daily"],
  ["@every 6h", "0 */6 * * *"],
  ["@every 15m", "*/15 * * * *"],
  ["@every 7h", undefined],
  ["${M:=0} ${H} * * *", "${M:=0} ${H} * * *"],
  ["0 1 * *", undefined],
])("the schedule %s is %s", (text, cron) => expect(cronOf(text)).toBe(cron));

test("a slash inside a variable does not end the bucket", () => {
  expect(placeOf("s3://${B:=a/b}/x//y/")).toEqual({ scheme: "s3", bucket: "${B:=a/b}", path: "/x/y" });
});

const spreadBy = (labelSelector: object, name?: string) => {
  const constraint = { maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule", labelSelector };
  const { spec, said } = converted([cnpg({ topologySpreadConstraints: [constraint] })], { name });
  return { selector: spec.podTemplate?.spec?.topologySpreadConstraints?.[0]?.labelSelector, said };
};

test("selectors follow the cluster to its new name, and keep the user's own labels", () => {
  expect(spreadBy({ matchLabels: { "cnpg.io/cluster": "shop", team: "a" } }, "store").selector).toEqual({
    matchLabels: { "howdah.dev/cluster": "store", "howdah.dev/component": "postgres", team: "a" },
  });
});

test("expressions are rewritten too", () => {
  const matchExpressions = [
    { key: "cnpg.io/cluster", operator: "Exists" },
    { key: "cnpg.io/instanceRole", operator: "NotIn", values: ["replica"] },
  ];
  expect(spreadBy({ matchExpressions }).selector).toEqual({
    matchExpressions: [
      { key: "howdah.dev/cluster", operator: "Exists" },
      { key: "howdah.dev/role", operator: "NotIn", values: ["standby"] },
    ],
  });
});

test("a label with no counterpart is reported", () => {
  const { said } = spreadBy({ matchLabels: { "cnpg.io/nodeSerial": "1" } });
  expect(said("topologySpreadConstraints")).toMatch(
    /unsupported: No pod of Howdah's has the label cnpg.io\/nodeSerial/,
  );
});

test("the pooler gets only the settings that it would accept", () => {
  const global = { auth_type: "trust", log_connections: "no", default_pool_size: "${POOL}", max_client_conn: "many" };
  const { spec, said } = converted([crunchy({ proxy: { pgBouncer: { config: { global } } } })]);
  expect(spec.pooler?.parameters).toEqual({ default_pool_size: "${POOL}", log_connections: "0" });
  expect(said("auth_type")).toMatch(/unsupported: .*set by Howdah/);
  expect(said("max_client_conn")).toMatch(/unsupported: .*a whole number/);
});
