// How far an online upgrade is. Each side has that as a row in its database postgres, so it commits together with what
// it describes, and a failover cannot part the two.
import * as z from "zod/mini";
import { cutoverOutcome, upgradeCourse } from "../../../wire/sides.ts";
import { literal } from "../quote.ts";
import type { Session } from "../session.ts";
import { readStateRow } from "../state-row.ts";

/** The name of its schemas, its publications, its sessions and its channel, and the start of all its other names. */
export const OWN = "howdah_upgrade";

/** Sessions read this when they log in. */
export const SHUT = "alter role all set howdah.read_only = on";
export const OPEN = "alter role all reset howdah.read_only";

const upgradeState = z.object({
  format: z.literal(1),
  ...upgradeCourse,
  /**
   * The live side goes from `publishing` to `closed`, and may go back from there to `linked`. `yielded` is the point of
   * no return, and is left once the other side is open. That one is `following` until then.
   */
  stage: z.enum(["publishing", "published", "linked", "closed", "yielded", "following"]),
  /** One with no logged table needs no subscription. */
  databases: z.array(z.object({ name: z.string(), isLinked: z.boolean() })),
  /** The other side has every commit before this LSN by other means than its subscriptions. */
  start: z.optional(z.string()),
  cutover: z.optional(cutoverOutcome),
  /** The timelines of both sides on which that cutover's comparison was made. */
  comparedOn: z.optional(z.string()),
  /** The OIDs of the user's subscriptions that ran when the live side was closed. */
  subscriptions: z.optional(z.array(z.int())),
  /** Set while `yielded`: the other side's `start`, the subscriptions to enable there, and the slots that have moved. */
  handover: z.optional(z.object({ start: z.string(), subscriptions: z.array(z.int()), slots: z.array(z.string()) })),
});
export type UpgradeState = z.infer<typeof upgradeState>;

export const readUpgradeState = (session: Session): Promise<UpgradeState | undefined> =>
  readStateRow(session, `${OWN}_state.state`, upgradeState);

export const stateCreation = (state: UpgradeState): string => `
  create schema ${OWN}_state;
  create table ${OWN}_state.state (state text not null);
  create table ${OWN}_state.definitions (database text primary key, definitions json not null);
  alter table ${OWN}_state.state replica identity full;
  insert into ${OWN}_state.state values (${literal(JSON.stringify(state))})`;

export const stateChange = (state: UpgradeState): string =>
  `update ${OWN}_state.state set state = ${literal(JSON.stringify(state))}; notify ${OWN}`;
