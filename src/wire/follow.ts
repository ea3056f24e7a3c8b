// A standby cluster has no record: each member is by itself a standby of the server that the cluster follows.
import * as z from "zod/mini";
import { preparedData } from "./job.ts";
import { count, position } from "./position.ts";
import { someNames } from "./preview.ts";

const text = z.optional(z.string());

const source = z.object({
  host: z.string(),
  port: count,
  user: z.string(),
  password: text,
  certificate: text,
  key: text,
  ca: text,
  /** Even with no `ca` and no `certificate`. */
  requiresTls: z.optional(z.boolean()),
});
export type FollowedSource = z.infer<typeof source>;

export const followInput = z.object({
  source: z.optional(source),
  /** Each member stops, and reports its position. */
  promoting: z.boolean(),
  /** This one then makes its data a primary's. */
  winner: text,
  /** This one may discard its data, which the source has left behind, and clone it again. */
  rebuild: text,
  /** The roles whose passwords Howdah has made up. One that comes from the source with a password keeps that. */
  generated: z.array(z.string()),
});
export type FollowInput = z.infer<typeof followInput>;

const promoted = z.object({
  data: preparedData,
  lineage: z.array(z.object({ timeline: count, from: position })),
  keptPasswords: z.array(z.string()),
});
export type Promoted = z.infer<typeof promoted>;

/** What in the copy would not work as it does on the source, once it is promoted. */
const survey = z.object({
  unlogged: someNames,
  md5Roles: someNames,
  passwordlessRoles: someNames,
  publications: someNames,
  subscriptions: someNames,
});
export type Survey = z.infer<typeof survey>;

export const followReport = z.object({
  streaming: z.boolean(),
  /** It has all WAL up to here. */
  position: z.optional(position),
  lagBytes: z.optional(count),
  lagSeconds: z.optional(count),
  /** Why the source does not answer. */
  silence: text,
  /** The source has stopped writing, and this member has all its WAL. */
  complete: z.boolean(),
  /** The source answers, but no longer has the WAL that this member needs. */
  outrun: z.boolean(),
  /** In a promotion: it has stopped, and has this much if it has data. */
  stopped: z.optional(
    z.object({
      position: z.optional(position),
      /** As above, by a last look at the source after the order to stop. */
      complete: z.optional(z.boolean()),
    }),
  ),
  survey: z.optional(survey),
  promoted: z.optional(promoted),
});
export type FollowReport = z.infer<typeof followReport>;
