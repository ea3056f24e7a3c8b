/**
 * A cluster keeps its agents while the operator moves on, so each says which protocol it speaks. The number rises with
 * each release in which the operator comes to rely on something new in them.
 *
 * 2: answers a roll call, insists on TLS towards a followed source, refuses an image that sorts differently, and knows `afterRollback`,
 *    rotating logins, limits of roles, `hbaFrom`, publications, subscriptions, and the poolers' readers.
 * 3: keeps a record in a standby cluster, passes the write token between sites, keeps WAL for replicas, and has tablespaces.
 * 4: takes part in an online upgrade, relinks an upgrade's standbys, restores tables, and has extension images.
 * 5: takes dumps, takes part in a volume snapshot, takes over a volume that is made from one, and serves a clone's moment.
 */
export const PROTOCOL = 5;

/** The first agents name no number. */
export const protocolOf = ({ protocol = 1 }: { protocol?: number }): number => protocol;
