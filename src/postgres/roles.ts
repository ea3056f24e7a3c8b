// Roles and databases. Nothing is ever dropped.
import type { SqlInput } from "../wire/input.ts";
import { identifier, literal } from "./quote.ts";
import { rowsOf, type Session } from "./session.ts";

export interface Catalog {
  roles: { name: string; verifier: string | null }[];
  databases: { name: string }[];
}

/** The statements that are still needed, in order. */
export function statementsFor(wanted: SqlInput, catalog: Catalog): string[] {
  const roles = wanted.roles.flatMap(({ name, verifier }) => {
    const present = catalog.roles.find((role) => role.name === name);
    if (present?.verifier === verifier) return [];
    return `${present ? "alter" : "create"} role ${identifier(name)} login password ${literal(verifier)}`;
  });
  const databases = wanted.databases
    .filter(({ name }) => !catalog.databases.some((database) => database.name === name))
    .map(({ name, owner }) => `create database ${identifier(name)} owner ${identifier(owner)}`);
  return [...roles, ...databases];
}

export async function applyRoles(session: Session, wanted: SqlInput): Promise<void> {
  const catalog: Catalog = {
    roles: await rowsOf(session, "select rolname as name, rolpassword as verifier from pg_authid"),
    databases: await rowsOf(session, "select datname as name from pg_database"),
  };
  for (const statement of statementsFor(wanted, catalog)) await session.query(statement);
}
