// The agent's work on SQL objects, and the view that a role has of the result.
import type pg from "pg";
import { applyObjects } from "../../src/drivers/postgres/objects/apply.ts";
import { Attempts } from "../../src/drivers/postgres/objects/attempts.ts";
import { applyOwnRoles } from "../../src/drivers/postgres/objects/own-roles.ts";
import { runScripts } from "../../src/drivers/postgres/objects/scripts.ts";
import { withSession } from "../../src/drivers/postgres/session.ts";
import type { SqlInput } from "../../src/wire/sql.ts";
import type { LocalPostgres } from "./local.ts";

export const VERIFIER = `SCRAM-SHA-256$4096:${btoa("salt")}$${btoa("a".repeat(32))}:${btoa("b".repeat(32))}`;

/** One pass over Howdah's own roles, the declared objects and the scripts. */
export async function reconcile({ installation }: LocalPostgres, sql: SqlInput) {
  const pass = { installation, sql, attempts: new Attempts(), isRecheck: true };
  await applyOwnRoles(pass);
  await applyObjects(pass);
  await runScripts({ ...pass, admit: () => undefined, onRun: () => undefined });
  return pass.attempts;
}

/** The first value of the last statement. */
export const ask = (server: pg.ClientConfig, text: string) =>
  withSession(server, async (session) => [await session.query({ text, rowMode: "array" })].flat().at(-1)?.rows[0]?.[0]);

export const askAs = ({ home }: LocalPostgres, user: string, text: string, database = "app") =>
  ask({ host: home, user, database, application_name: "test" }, text);
