import * as z from "zod/mini";
import { remoteLogin } from "./remote.ts";
import { sentence } from "./problem.ts";

const names = z.array(z.string());

/** By lower-case name. One that is null cannot be used, and stays as it is in PostgreSQL. */
const parameters = z.record(z.string(), z.nullable(z.string()));
export type SessionParameters = z.infer<typeof parameters>;

const limits = { connectionLimit: z.optional(z.int()), parameters: z.optional(parameters) };

const traits = z.object({ attributes: names, memberOf: names, validUntil: z.optional(z.string()), ...limits });
export type RoleTraits = z.infer<typeof traits>;

/** With no `until`, it is the Secret's next login. */
const otherLogin = z.object({ name: z.string(), verifier: z.string(), until: z.optional(z.number()) });
export type OtherLogin = z.infer<typeof otherLogin>;

const passwordlessRole = z.object({
  name: z.string(),
  /** Absent for a role that the spec only implies, which is otherwise left as it is. */
  traits: z.optional(traits),
});

const role = z.extend(passwordlessRole, {
  verifier: z.string(),
  /** It is only compared with what the source of a standby cluster stores, and never set. */
  md5: z.optional(z.string()),
  /** Its sessions from before this time are ended. */
  revokedAt: z.optional(z.number()),
  /** For a role that rotates: the login that `verifier` is for, and the others that work. Any may be the role itself. */
  logins: z.optional(z.object({ current: z.string(), others: z.array(otherLogin) })),
});
export type RoleInput = z.infer<typeof role>;

/** The `username` in the role's Secret. */
export const currentLogin = ({ name, logins }: RoleInput): string => logins?.current ?? name;

const contents = z.object({
  extensions: z.array(z.object({ name: z.string(), version: z.optional(z.string()), schema: z.optional(z.string()) })),
  schemas: z.array(z.object({ name: z.string(), owner: z.optional(z.string()) })),
  readers: names,
  writers: names,
  ...limits,
});

/** Without `contents` it is only created. */
const database = z.object({ name: z.string(), owner: z.string(), contents: z.optional(contents) });
export type DatabaseInput = z.infer<typeof database>;

/** Why something that the spec refers to is not there. */
const lack = z.object({ cause: z.string(), remedy: z.string() });

const publication = z.object({
  name: z.string(),
  allTables: z.boolean(),
  schemas: names,
  tables: z.array(z.object({ schema: z.string(), name: z.string() })),
  publish: names,
});
export type PublicationInput = z.infer<typeof publication>;

const subscription = z.object({
  name: z.string(),
  login: z.union([remoteLogin, lack]),
  publications: names,
  slotName: z.string(),
  copyData: z.boolean(),
});
export type SubscriptionInput = z.infer<typeof subscription>;

const replication = z.object({
  database: z.string(),
  publications: z.array(publication),
  subscriptions: z.array(subscription),
});
export type ReplicationInput = z.infer<typeof replication>;

const script = z.object({
  name: z.string(),
  database: z.string(),
  role: z.optional(z.string()),
  /** Or why there is none. That matters only if the script has yet to run, which only the database knows. */
  sql: z.union([z.string(), lack]),
  /** No message may quote it. */
  secret: z.optional(z.boolean()),
});
export type ScriptInput = z.infer<typeof script>;

/** The role that runs the queries. */
export const MONITOR_IDENTITY = "howdah-monitor";

const query = z.object({ name: z.string(), database: z.string(), sql: z.string(), labels: names, timeoutMs: z.int() });
export type QueryInput = z.infer<typeof query>;

/** It is due once every member has its volume. */
const tablespace = z.object({ name: z.string(), owner: z.string(), temporary: z.boolean(), isDue: z.boolean() });
export type TablespaceInput = z.infer<typeof tablespace>;

/** `directory` is the name that it was created under. `databases` are some of those that have files in it. */
export const tablespaceReport = z.object({ name: z.string(), directory: z.string(), databases: names });
export type TablespaceReport = z.infer<typeof tablespaceReport>;

export const sqlInput = z.object({
  roles: z.array(role),
  /** A list of their own, because agents of protocol 1 need a verifier in each of `roles`. */
  passwordless: z.optional(z.array(passwordlessRole)),
  databases: z.array(database),
  scripts: z.optional(z.array(script)),
  replication: z.optional(z.array(replication)),
  tablespaces: z.optional(z.array(tablespace)),
  /** The roles that may copy the whole server. A site that follows with one of them is rewound, and not cloned. */
  rewinders: z.optional(z.array(z.string())),
  /** The poolers need their role. */
  pooler: z.optional(z.boolean()),
  /** Each member runs them when it is scraped. */
  queries: z.optional(z.array(query)),
});
export type SqlInput = z.infer<typeof sqlInput>;

export const sqlProblem = z.object({
  /** As in `role "app"`. */
  entry: z.string().check(z.maxLength(400)),
  cause: sentence,
  remedy: sentence,
});

/** Why one entry of the spec is not in force. */
export type SqlProblem = z.infer<typeof sqlProblem>;

export const sqlRepair = z.object({ time: z.iso.datetime(), what: sentence });

/** What somebody had changed in the database, and the primary has put right. */
export type SqlRepair = z.infer<typeof sqlRepair>;

export const entryName = (kind: "role" | "database" | "script" | "tablespace", name: string): string =>
  `${kind} ${JSON.stringify(name)}`;
