import { expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";
import { preview } from "./preview.ts";
import { ReplicaWorld } from "../../../../test/planner/replicas.ts";

const parameterNames = "datestyle pg_stat_statements.max shared_buffers statement_timeout vendor_only work_mem";

function told(change: object) {
  const world = World.ready({ instances: 1 });
  const present = world.cluster;
  world.report("shop-1", { parameterNames, release: "17.6", postgresVersion: 17 });
  const { refusals, warnings } = preview(world.change(change), present);
  return { refusals: refusals.map(({ cause, remedy }) => `${cause}; ${remedy}`), warnings };
}

const setting = (name: string, more = {}) => ({ postgres: { parameters: { [name]: "1" }, ...more } });

test.each(["work_mem", "DateStyle", "vendor_only", "sort_mem", "app.tenant", "cron.database_name"])(
  "%s passes",
  (name) => {
    expect(told(setting(name))).toEqual({ refusals: [], warnings: [] });
  },
);

test("a misspelt parameter is refused, with the name that is meant", () => {
  expect(told(setting("shared_bufers")).refusals).toEqual([
    'PostgreSQL 17.6 has no parameter "shared_bufers", which postgres.parameters sets; write shared_buffers, if that is meant',
  ]);
  expect(told(setting("turbo")).refusals).toEqual([expect.stringMatching(/correct or remove it$/)]);
  expect(told({ roles: [{ name: "app", parameters: { statment_timeout: 1 } }] }).refusals).toEqual([
    expect.stringMatching(/role "app" sets; write statement_timeout/),
  ]);
});

test.each(["pg_stat_statements.maximum", "pg_stat_statement.max"])(
  "%s, which PostgreSQL would ignore, gets a warning",
  (name) => {
    expect(told(setting(name))).toEqual({ refusals: [], warnings: [expect.stringContaining(name)] });
  },
);

test("another image or version may know more", () => {
  expect(told(setting("io_method", { image: "other" }))).toEqual({
    refusals: [],
    warnings: [expect.stringContaining("io_method")],
  });
  expect(JSON.stringify(told(setting("io_method", { version: 18 })))).not.toContain("io_method");
});

test("a PgReplica's parameters are checked as the cluster's are", () => {
  const world = ReplicaWorld.ready().replica("bi", { parameters: { work_men: "1GB", "pg_stat_statement.max": 1 } });
  world.report("shop-1", { parameterNames, release: "17.6", postgresVersion: 17 });
  const { refusals, replicas } = preview(world, world.cluster);
  expect(refusals).toEqual([]);
  expect(replicas).toMatchObject([
    {
      refusals: [
        {
          cause: 'PostgreSQL 17.6 has no parameter "work_men", which PgReplica bi sets',
          remedy: "write work_mem, if that is meant",
        },
      ],
      warnings: [expect.stringContaining("Is pg_stat_statements.max meant?")],
    },
  ]);
});
