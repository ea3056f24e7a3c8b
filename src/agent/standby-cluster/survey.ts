// Looks through the copy for what a promotion would empty, lock out or cut off.
import { OPEN_DATABASES, type Reader } from "../../drivers/postgres/compatibility/facts.ts";
import { namesOf } from "../../drivers/postgres/session.ts";
import type { Survey } from "../../wire/follow.ts";
import type { SomeNames } from "../../wire/preview.ts";

/** More than a finding shows, because the operator takes out the roles that the spec provides for. */
const NAMES_REPORTED = 100;

/** A column's own sequence goes with its table. */
const UNLOGGED = `
  select current_database() || '.' || oid::regclass as name from pg_class
  where relpersistence = 'u' and (relkind = 'r' or relkind = 'S' and not exists (
    select from pg_depend where classid = 'pg_class'::regclass and objid = pg_class.oid and deptype in ('a', 'i')))`;

const PUBLICATIONS = "select current_database() || '.' || pubname as name from pg_publication";
const SUBSCRIPTIONS = "select subname as name from pg_subscription where subenabled";
const LOGINS = "select rolname as name from pg_authid where rolcanlogin and rolname !~ '^howdah-'";

const some = (names: string[]): SomeNames => ({ count: names.length, names: names.sort().slice(0, NAMES_REPORTED) });

/** `replicator` is the role that the copy is made with, whose work ends with the promotion. */
export async function survey(copy: Reader, replicator: string | undefined): Promise<Survey> {
  const { databases, md5, passwordless, subscriptions } = await copy.sql(async (session) => ({
    databases: await namesOf(session, OPEN_DATABASES),
    md5: await namesOf(session, `${LOGINS} and rolpassword like 'md5%'`),
    // The first superuser usually has none, and uses the local socket.
    passwordless: await namesOf(session, `${LOGINS} and rolpassword is null and oid <> 10`),
    subscriptions: await namesOf(session, SUBSCRIPTIONS),
  }));
  const [unlogged, publications]: [string[][], string[][]] = [[], []];
  for (const database of databases) {
    await copy.sql(async (session) => {
      unlogged.push(await namesOf(session, UNLOGGED));
      publications.push(await namesOf(session, PUBLICATIONS));
    }, database);
  }
  return {
    unlogged: some(unlogged.flat()),
    md5Roles: some(md5.filter((name) => name !== replicator)),
    passwordlessRoles: some(passwordless.filter((name) => name !== replicator)),
    publications: some(publications.flat()),
    subscriptions: some(subscriptions),
  };
}
