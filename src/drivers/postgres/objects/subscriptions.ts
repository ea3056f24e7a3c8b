// Declared subscriptions. One that is disabled stays so: a restore, a promotion or a person had a reason.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { RemoteLogin } from "../../../wire/remote.ts";
import type { ReplicationInput, SubscriptionInput } from "../../../wire/sql.ts";
import { messageOf } from "../../system/log.ts";
import type { Installation } from "../installation.ts";
import { Remote } from "../logical/remote.ts";
import { redirect } from "../logical/subscriber.ts";
import { identifier, literal } from "../quote.ts";
import { rowOf, rowsOf, type Session } from "../session.ts";
import { isRejection, Obstacle } from "./attempts.ts";

/** A publisher's failover is no news. */
const PATIENCE_MS = 60_000;
const DUPLICATE_OBJECT = /replication slot .* already exists/;

interface Present {
  isEnabled: boolean;
  connection: string;
  publications: string[];
  tables: string[];
  /** A worker that fails is started again at once, so only one that has lasted counts. */
  isApplying: boolean;
}

const PRESENT = `
  select subenabled as "isEnabled", subconninfo as connection, subpublications as publications,
    array(select srrelid::regclass::text from pg_subscription_rel where srsubid = s.oid) as tables,
    exists (select from pg_stat_subscription join pg_stat_activity using (pid)
      where subid = s.oid and relid is null and backend_start < now() - interval '1 s') as "isApplying"
  from pg_subscription s join pg_database d on d.oid = subdbid where subname = $1 and datname = current_database()`;

const STARTED = "extract(epoch from pg_postmaster_start_time())::text as started";

const OFFER = `
  select ${STARTED}, array(select pubname::text from pg_publication where pubname = any ($1)) as publications,
    array(select distinct format('%I.%I', schemaname, tablename) from pg_publication_tables where pubname = any ($1)) as tables`;

const loginsOf = ({ run }: Installation): string => join(run, "subscriptions");

const loginName = (database: string, { name }: SubscriptionInput): string =>
  createHash("sha256").update(`${database}\0${name}`).digest("hex").slice(0, 16);

const remoteOf = ({ name }: SubscriptionInput, login: RemoteLogin): Remote => new Remote(login, `subscription ${name}`);

/** Writes the files that the connection names. They are in memory, so no catalog, dump or backup has the password. */
function connectionOf(
  installation: Installation,
  database: string,
  each: SubscriptionInput,
  login: RemoteLogin,
): string {
  const directory = join(loginsOf(installation), loginName(database, each));
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  return remoteOf(each, login).connection(login.database, directory);
}

/** On every member, as a worker starts the moment that a standby is promoted. A Secret's absence takes no login away. */
export function keepLogins(installation: Installation, declared: ReplicationInput[]): void {
  const all = declared.flatMap(({ database, subscriptions }) => subscriptions.map((each) => ({ database, each })));
  for (const { database, each } of all)
    if ("host" in each.login) connectionOf(installation, database, each, each.login);
  const wanted = all.map(({ database, each }) => loginName(database, each));
  const root = loginsOf(installation);
  for (const name of existsSync(root) ? readdirSync(root) : [])
    if (!wanted.includes(name)) rmSync(join(root, name), { recursive: true });
}

export class Subscriptions {
  readonly #installation: Installation;
  readonly #patienceMs: number;
  readonly #troubledSince = new Map<string, number>();

  constructor(installation: Installation, patienceMs = PATIENCE_MS) {
    this.#installation = installation;
    this.#patienceMs = patienceMs;
  }

  /** Answers whether to look again soon. `session` is the superuser's, in the subscription's database. */
  async apply(session: Session, subscription: SubscriptionInput, onChange: () => void): Promise<boolean> {
    const { name, login } = subscription;
    if (!("host" in login)) throw new Obstacle(login.cause, login.remedy);
    const database = session.database ?? "";
    const connection = connectionOf(this.#installation, database, subscription, login);
    const [present] = await rowsOf<Present>(session, PRESENT, [name]);
    if (!present) {
      await offeredTables(session, subscription, login);
      await create(session, subscription, connection);
      onChange();
      return false;
    }
    if (present.connection !== connection) {
      await redirect(session, name, connection);
      onChange();
    }
    if (!present.isEnabled) return false;

    const key = loginName(database, subscription);
    try {
      await follow(session, { ...subscription, login }, present, onChange);
      this.#troubledSince.delete(key);
      return false;
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      const since = this.#troubledSince.get(key) ?? performance.now();
      this.#troubledSince.set(key, since);
      if (performance.now() - since >= this.#patienceMs) throw error;
      return true;
    }
  }
}

/** It may pass by itself. */
class Outage extends Obstacle {}

/**
 * PostgreSQL only warns of a publication that is missing, and before 18 a slot that is older than its publication
 * never gets past that. To subscribe to one's own server waits for ever for one's own transaction.
 */
async function offeredTables(session: Session, subscription: SubscriptionInput, login: RemoteLogin): Promise<string[]> {
  const publisher = `${login.host}:${login.port}`;
  type Offer = { started: string; publications: string[]; tables: string[] };
  const query = { text: OFFER, values: [subscription.publications] };
  const asked = remoteOf(subscription, login).with(login.database, (remote) => rowOf<Offer>(remote, query));
  const offer = await asked.catch((error: unknown) => {
    throw new Outage(`${publisher} cannot be queried: ${messageOf(error)}`, "check that server, and the Secret's uri");
  });
  const missing = subscription.publications.find((name) => !offer.publications.includes(name));
  if (missing !== undefined) {
    const cause = `database ${login.database} of ${publisher} has no publication ${JSON.stringify(missing)}`;
    throw new Obstacle(cause, "create it there, or correct the name; it is tried again");
  }
  if (offer.started === (await rowOf<{ started: string }>(session, `select ${STARTED}`)).started)
    throw new Obstacle(`${publisher} is this cluster`, "create its slot and the subscription in SQL");
  if (offer.tables.some((table) => table.startsWith("howdah."))) {
    const cause =
      "its publications have Howdah's record of which scripts ran there, which must not replace this cluster's";
    throw new Obstacle(cause, "publish schemas or tables there, and not allTables");
  }
  return offer.tables;
}

async function create(session: Session, subscription: SubscriptionInput, connection: string): Promise<void> {
  const { name, publications, slotName, copyData } = subscription;
  try {
    await session.query(`create subscription ${identifier(name)} connection ${literal(connection)}
      publication ${publications.map(identifier).join(", ")} with (slot_name = ${literal(slotName)}, copy_data = ${copyData})`);
  } catch (error) {
    if (!isRejection(error) || !DUPLICATE_OBJECT.test(error.message)) throw error;
    throw new Obstacle(
      `the publisher has a slot ${slotName} already, which another subscriber may read`,
      "choose another slotName, or drop that slot there",
    );
  }
}

/** Takes on the publications that the spec names, and the tables that these have gained. */
async function follow(
  session: Session,
  subscription: SubscriptionInput & { login: RemoteLogin },
  present: Present,
  onChange: () => void,
): Promise<void> {
  const { name, publications, copyData, login } = subscription;
  const tables = await offeredTables(session, subscription, login);
  const alter = (what: string): Promise<unknown> =>
    session.query(`alter subscription ${identifier(name)} ${what} with (copy_data = ${copyData})`);
  if (publications.toSorted().join("\0") !== present.publications.toSorted().join("\0")) {
    await alter(`set publication ${publications.map(identifier).join(", ")}`);
    onChange();
  } else if (tables.some((table) => !present.tables.includes(table))) await alter("refresh publication");
  else if (!present.isApplying)
    throw new Outage("it applies no changes", "read why in the primary's log, with `howdah logs`");
}
