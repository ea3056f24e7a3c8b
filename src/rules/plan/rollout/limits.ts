// No standby may run with lower limits than its primary, which decides who restarts first when one of them changes.
// https://www.postgresql.org/docs/current/hot-standby.html#HOT-STANDBY-ADMIN
import { STANDBY_LIMITS } from "../../../wire/limits.ts";
import type { Member } from "../members/members.ts";

/** Whether this standby would stop replaying if the primary restarted into its pending parameters. */
export function wouldBeOutgrown(standby: Member, primary: Member | undefined): boolean {
  return STANDBY_LIMITS.some((name) => {
    const { chosen, unset } = primary?.report?.startParameters?.[name] ?? {};
    return Number(chosen ?? unset) > Number(standby.report?.startParameters?.[name]?.running);
  });
}
