// What an upgrade does to the data besides. Whatever would lose or spoil some needs the user's word first.
import type { Facts } from "../../drivers/postgres/compatibility/facts.ts";
import { someOf } from "../../drivers/postgres/logical/obstacles.ts";

/** `changed` describes the collations that the new image has in another version. */
export function consequences(
  { version, unlogged, subscriptions }: Pick<Facts, "version" | "unlogged" | "subscriptions">,
  changed: string[],
  accepts: { reindex: boolean; emptyUnlogged?: boolean; online?: object },
): { unaccepted: string[]; findings: string[] } {
  const [unaccepted, findings]: [string[], string[]] = [[], []];
  for (const each of changed) {
    if (accepts.reindex)
      findings.push(`${each}, so every index is built again${accepts.online ? "" : " during the outage"}`);
    else unaccepted.push(`${each}. Use an image with that version, or set reindex`);
  }
  // An online upgrade brings both along in its cutover.
  if (accepts.online) return { unaccepted, findings };
  if (unlogged.length > 0) {
    const emptied = `Unlogged tables are not copied, so these are empty afterwards: ${someOf(unlogged)}`;
    if (accepts.emptyUnlogged) findings.push(emptied);
    else unaccepted.push(`${emptied}. Run ALTER TABLE ... SET LOGGED, or set emptyUnlogged`);
  }
  // https://www.postgresql.org/docs/17/pgupgrade.html: pg_upgrade keeps their state only from 17 on.
  if (subscriptions.length > 0 && version < 17) {
    const remedy = "Run ALTER SUBSCRIPTION ... ENABLE, and then REFRESH PUBLICATION WITH (copy_data = false)";
    findings.push(`These subscriptions are disabled afterwards: ${someOf(subscriptions)}. ${remedy}`);
  }
  return { unaccepted, findings };
}
