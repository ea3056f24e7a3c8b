// A query runs whatever code a database's owner has put behind a name, so even on a copy it does not get the superuser.
import { randomBytes } from "node:crypto";
import type pg from "pg";
import type { Installation } from "../installation.ts";
import { identifier } from "../quote.ts";
import { localLogin, localServer, namesOf, rowOf, withSession } from "../session.ts";
import { majorOf, unhindered } from "../session-settings.ts";
import { grants, SCHEMAS } from "./access.ts";

const OWNER = `select rolname as name, rolsuper as superuser from pg_roles
  where oid = (select datdba from pg_database where datname = current_database())`;

/** Makes a role that reads every row and has the rights of the database's owner, on a private server that is thrown away. */
export function scratchReader(installation: Installation, database: string): Promise<pg.ClientConfig> {
  const user = `howdah-drill-${randomBytes(4).toString("hex")}`;
  return withSession(localServer(installation, database), async (session) => {
    const owner = await rowOf<{ name: string; superuser: boolean }>(session, OWNER);
    const groups = ["pg_monitor", ...(owner.superuser ? [] : [owner.name])];
    const schemas = await namesOf(session, SCHEMAS);
    const statements = [
      `create role ${identifier(user)} login bypassrls in role ${groups.map(identifier).join(", ")}`,
      `alter database ${identifier(database)} connection limit -1`,
      ...grants(user, "reader", { database, schemas, creators: [] }),
    ];
    await session.query(statements.join(";\n"));
    return localLogin(
      installation,
      { user, database },
      { ...unhindered(majorOf(installation)), search_path: "public" },
    );
  });
}
