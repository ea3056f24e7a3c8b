// The password itself is made with the other credentials, once this operation is the running one.
import { annotations } from "../../../api/names.ts";
import { entryName } from "../../../wire/sql.ts";
import { MINUTE, THEN_STALLED, waitFor } from "../finding.ts";
import type { RunningOperation } from "../memo.ts";
import { named } from "../snapshot.ts";
import { declaredIn } from "../sql/declared.ts";
import type { View } from "../view.ts";
import { failed, type Turn } from "./status.ts";

export function rotatePassword(view: View, run: RunningOperation, name: string): Turn {
  const entry = entryName("role", name);
  const roles = declaredIn(view.cluster).roles.filter(({ logsIn }) => logsIn);
  const role = roles.find((each) => each.name === name);
  if (!role) {
    const known = roles.map((each) => each.name).join(", ") || "none";
    return failed("NoSuchRole", `${view.name} keeps no password for ${entry}. The roles that have one are: ${known}`);
  }
  if (role.passwordFrom) {
    return failed(
      "PasswordIsYours",
      `${entry} has its password from Secret ${role.passwordFrom.name}. Change it there`,
    );
  }

  const { serving, configuration, objects } = view;
  const stored = named(objects.secrets, role.secretName)?.metadata.annotations?.[annotations.rotated] === run.uid;
  const tried = stored && serving?.sqlRevision === configuration.revision;
  const set = tried && !serving.sqlProblems?.some((problem) => problem.entry === entry);
  const steps = [
    { name: `Write a new password to Secret ${role.secretName}`, done: stored },
    { name: "Set it in PostgreSQL", done: set },
  ];
  if (set) return { phase: "Complete", message: `Secret ${role.secretName} has the new password`, steps };
  const terms = { key: "operation", patienceMs: 5 * MINUTE, next: THEN_STALLED };
  const remedy = `see \`howdah explain ${view.name}\``;
  const finding = waitFor(`the new password of ${entry} to be set`, { ...terms, remedy });
  return { phase: "Running", message: "", steps, finding };
}
