// A server's sessions, as its agent reports them and as the CLI reads them.
import * as z from "zod/mini";
import { count } from "./position.ts";

const awaitedLock = z.object({
  /** `locktype` and `mode` of pg_locks. */
  type: z.string(),
  mode: z.string(),
  /** The OID of the table or index. For a row's lock, that of its table. */
  relationId: z.optional(count),
  relation: z.optional(z.string()),
});

/** It has no field for a statement, so none gets into a report, which whoever may view the namespace can read. */
const sessionFacts = z.object({
  pid: count,
  /** `backend_type` of pg_stat_activity. */
  type: z.string(),
  database: z.optional(z.string()),
  user: z.optional(z.string()),
  application: z.optional(z.string()),
  client: z.optional(z.string()),
  state: z.optional(z.string()),
  /** As in `Lock:transactionid`. */
  waitEvent: z.optional(z.string()),
  /** The times keep their microseconds, which tell a session from a later one with its pid. */
  backendStart: z.string(),
  transactionStart: z.optional(z.string()),
  queryStart: z.optional(z.string()),
  stateChange: z.optional(z.string()),
  /** It is one of Howdah's. */
  own: z.optional(z.boolean()),
  lock: z.optional(awaitedLock),
  /** Some of the pids that it waits for, those that do not wait themselves first. 0 is a prepared transaction. */
  blockedBy: z.optional(z.array(count)),
});
export type SessionFacts = z.infer<typeof sessionFacts>;

export const MOST_REPORTED_SESSIONS = 30;

/** For so long a statement must have run before its wait for a lock is reported, and a transaction before it is. */
export const REPORTED_AFTER_SECONDS = { blocked: 2, transaction: 10 };

/** The sessions that are blocked, that block, or that have a long transaction. */
export const activityReport = z.object({
  /** How many are blocked, also beyond those that are listed. */
  blocked: count,
  sessions: z.array(sessionFacts),
});
export type ActivityReport = z.infer<typeof activityReport>;

export type Signal = "cancel" | "terminate";
export type SignalOutcome = "sent" | "gone" | "movedOn" | "protected";
export type SignalTarget = Pick<SessionFacts, "pid" | "backendStart" | "transactionStart" | "queryStart">;

/** Replication and the server's own processes are not for a person to end by a click. */
export const SIGNALLED_TYPES = ["client backend", "autovacuum worker"];
