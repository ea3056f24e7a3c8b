// What a promotion does to the source's data and clients besides, said while there is still time to prevent it.
import { NAMES_LISTED, type SomeNames } from "../../../wire/preview.ts";
import { declaredIn } from "../sql/declared.ts";
import type { View } from "../view.ts";
import { hasCopy, membersByPosition } from "./floor.ts";
import { isStandbyCluster, sourceAddress } from "./input.ts";

const UNSURVEYED =
  "The members have not looked for unlogged tables, which are empty after the promotion, or for roles with md5 passwords, which cannot log in after it. Agents from an earlier release never do, so look on the source";

export function promotionFindings(view: Pick<View, "cluster" | "members">): string[] {
  const { cluster, members } = view;
  const survey = membersByPosition(members).find(({ lastReport }) => lastReport?.following?.survey)?.lastReport
    ?.following?.survey;
  if (!survey) return members.some((member) => member.healthy && hasCopy(member)) ? [UNSURVEYED] : [];

  const { roles } = declaredIn(cluster);
  const declared = (role: string): (typeof roles)[number] | undefined => roles.find(({ name }) => name === role);
  const isAdmitted = (role: string): boolean => hasOtherWayIn(cluster.spec.postgres.hba ?? [], role);
  const md5 = without(survey.md5Roles, (role) => isAdmitted(role) || declared(role)?.passwordFrom !== undefined);
  const passwordless = without(survey.passwordlessRoles, (role) => isAdmitted(role) || declared(role) !== undefined);
  const findings: [SomeNames, string, string][] = [
    [
      survey.unlogged,
      "Unlogged tables and sequences are not copied, so these are empty after the promotion",
      "Run ALTER TABLE ... SET LOGGED on the source, or dump them there and load them afterwards",
    ],
    [
      md5,
      "These roles have md5 passwords, and cannot log in after the promotion",
      "Set their passwords again on the source with password_encryption = 'scram-sha-256', or give them an md5 rule in postgres.hba",
    ],
    [
      passwordless,
      "These roles have no password, and the source's pg_hba.conf is not copied, so they cannot log in after the promotion",
      "Give them passwords on the source, or rules in postgres.hba",
    ],
    [
      survey.publications,
      "Replication slots are not copied, so subscribers of these publications cannot go on from where they are",
      "Let them catch up once the source's clients have stopped, and make their slots here before clients write",
    ],
    [
      survey.subscriptions,
      "These subscriptions are disabled here by the promotion, as they would miss whatever the source takes from their slots",
      "Disable them on the source, and enable them here afterwards",
    ],
  ];
  return findings.flatMap(([{ count, names }, what, remedy]) => {
    const shown = names.slice(0, NAMES_LISTED);
    const more = count > shown.length ? [`${count - shown.length} ${shown.length > 0 ? "more" : "roles"}`] : [];
    return count > 0 ? [`${what}: ${[...shown, ...more].join(", ")}. ${remedy}`] : [];
  });
}

/** For `plan`. Removing `follow` restarts no pod, and would otherwise look like nothing. */
export function promotionWarnings(view: View): string[] {
  if (!isStandbyCluster(view)) return [];
  const promotes = `Without follow, the cluster is promoted for good as soon as ${sourceAddress(view) ?? "its source"} has stopped writing and all its WAL is here. Stop the source's clients first`;
  return [...(view.spec.follow ? [] : [promotes]), ...promotionFindings(view)].map((warning) => `${warning}.`);
}

function without({ count, names }: SomeNames, isSpared: (name: string) => boolean): SomeNames {
  const left = names.filter((name) => !isSpared(name));
  return { count: count - names.length + left.length, names: left };
}

/** Whether a rule for clients on the network names the role, and asks for something other than SCRAM. */
function hasOtherWayIn(hba: string[], role: string): boolean {
  return hba.some((rule) => {
    const [type = "", databases, users = "", ...rest] = rule.replace(/#.*/, "").replaceAll('"', "").trim().split(/\s+/);
    const names = users.split(",").some((user) => user === role || user === "all");
    const isLocal = /^(127\.|::1|localhost|samehost)/.test(rest[0] ?? "");
    const isNoHelp = rest.some((word) => word === "scram-sha-256" || word === "reject");
    return type.startsWith("host") && databases !== "replication" && names && !isLocal && !isNoHelp;
  });
}
