import { expect, test } from "vitest";
import { statementsOf } from "./statements.ts";

test.each([
  "select ';', \"a;b\", 'it''s;'",
  String.raw`select E'\';', '\'`,
  "do $x$ begin perform $$;$$; end $x$",
  "select 1 as a$b$ -- it's; not\n + 1",
  "select /* a; /* b; */ c; */ 1",
  "create rule r as on insert to t do (notify a; notify b)",
  "create function f() returns int begin atomic select case when true then 1 end; select 2; end",
])("%s is one statement", (statement) => {
  expect(statementsOf(`${statement};${statement}; end`)).toEqual([`${statement};`, `${statement};`, " end"]);
});
