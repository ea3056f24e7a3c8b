import * as z from "zod/mini";
import { count, position } from "./position.ts";

/** A reading of one agent process's monotonic clock. It means something only to that process. */
const clock = z.object({ run: z.string(), at: z.number() });

const ballot = z.object({
  round: z.string(),
  /** Absent when the member has stopped, but has no data that it can vouch for. */
  position: z.optional(position),
  stands: z.boolean(),
  /** Postgres runs as a standby, so it need not start and recover before its promotion. */
  running: z.boolean(),
  /** How far a running standby has replayed. It bears on who should win, and never on who may. */
  replayed: z.optional(count),
  /** The same for a member that has stopped: where its recovery would begin. */
  recoversFrom: z.optional(count),
  /** How many twins of logical slots it has, which also bears only on who should win. */
  twins: z.optional(count),
});

/** A promise to acknowledge nothing more for any earlier epoch, and the position at which it was made. */
export type Ballot = z.infer<typeof ballot>;

const walRoom = z.object({ bytes: count, segmentSize: count });

/** What WAL may take of a member's volume. */
export type WalRoom = z.infer<typeof walRoom>;

export const heartbeat = z.object({
  format: z.literal(1),
  member: z.string(),
  clock,
  /** The last clock heard from the recorded primary, by which that knows how fresh this confirmation is. */
  echo: z.optional(clock),
  /** Of the record on the member's disk. */
  epoch: count,
  serial: count,
  canVote: z.boolean(),
  leaving: z.boolean(),
  /** From a standby that is about to restart in place. */
  restarting: z.optional(z.boolean()),
  /** From a standby that is far behind in replay. */
  behind: z.optional(z.boolean()),
  /** From a standby that spools: its WAL sender is not told how far it has replayed. */
  replayed: z.optional(count),
  /** From a member that has seen no primary in health since it started with Postgres stopped. */
  cold: z.optional(z.boolean()),
  /** From a standby that streams: how far it has replayed. */
  streamsAt: z.optional(count),
  /** From a running member of a standby cluster: where its WAL ends. */
  holds: z.optional(position),
  suspects: z.boolean(),
  ballot: z.optional(ballot),
  /** From the recorded primary: how long ago it last both answered a connection and flushed. */
  healthAgeMs: z.optional(z.number()),
  /** From the recorded primary: the other members that it knows of, and so stops without. */
  standbys: z.optional(z.array(z.string())),
  /** From a primary that is switching over: it has written its last WAL of this epoch, up to here. */
  end: z.optional(position),
  /** From a primary that may be followed. `lsn` is the end of its WAL. */
  leading: z.optional(z.object({ oldestWal: count, checkpointed: z.boolean(), lsn: z.optional(count) })),
  /** From the primary: how far each store has WAL. The standbys keep the rest, in case they take over. */
  archived: z.optional(z.record(z.string(), count)),
  /** From the primary: how far each connected read replica has WAL. The standbys keep the rest, likewise. */
  replicas: z.optional(z.record(z.string(), count)),
  /** How many logical slots it has, twins included. The standbys ask a primary for its slots unless this is 0. */
  logicalSlots: z.optional(count),
  /** From a standby: the primary's logical slots that would go on there. */
  twins: z.optional(z.array(z.string())),
  /** From a member whose volume is filling. */
  walRoom: z.optional(walRoom),
});

/** What each member tells the others, at an interval and whenever it changes. */
export type Heartbeat = z.infer<typeof heartbeat>;
