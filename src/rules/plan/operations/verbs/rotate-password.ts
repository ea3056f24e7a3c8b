// The password itself is made with the other credentials, once this operation runs.
import { annotations } from "../../../../api/names.ts";
import { entryName } from "../../../../wire/sql.ts";
import { MINUTE, THEN_STALLED, waitFor } from "../../finding.ts";
import { readOperatorState } from "../../operator-state.ts";
import { named, operationWithUid, type Snapshot } from "../../snapshot.ts";
import { declaredIn } from "../../sql/declared.ts";
import { at, complete, failed, type OptionsOf, type Running, type Advance, type Verb } from "../verb.ts";

type Options = OptionsOf<"rotatePassword">;
type Step = "write" | "set";

export const rotatePassword: Verb<Options, Step> = {
  locks: () => ["passwords"],
  steps({ view, options }) {
    const role = declaredIn(view.cluster).roles.find(({ name }) => name === options.role);
    return { write: `Write a new password to Secret ${role?.secretName}`, set: "Set it in PostgreSQL" };
  },
  advance,
};

/** The UID of the running operation that asks for a new password for this role. */
export function askedRotation(
  sources: Pick<Snapshot, "cluster" | "objects" | "operations">,
  role: string,
): string | undefined {
  return readOperatorState(sources).operations.find(({ uid }) => {
    const { rotatePassword, cancel } = operationWithUid(sources, uid)?.spec ?? {};
    return rotatePassword?.role === role && !cancel;
  })?.uid;
}

function advance({ view, options: { role: name }, run }: Running<Options>): Advance<Step> {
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
  if (set) return { ...complete(`Secret ${role.secretName} has the new password`), step: "set" };
  const terms = { key: "password", since: run.since, patienceMs: 5 * MINUTE, next: THEN_STALLED };
  const remedy = `see \`howdah explain ${view.name}\``;
  return at(stored ? "set" : "write", waitFor(`the new password of ${entry} to be set`, { ...terms, remedy }));
}
