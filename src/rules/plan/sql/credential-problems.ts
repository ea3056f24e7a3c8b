// What the spec asks of credentials that cannot be done, and what should be known before it is applied.
import type { PgCluster } from "../../../api/kinds.ts";
import { annotations } from "../../../api/names.ts";
import { entryName } from "../../../wire/sql.ts";
import { presentInput } from "../configuration.ts";
import { MINUTE, stall, THEN_STALLED, waitFor, type Finding, type Stall, type Wait } from "../finding.ts";
import { stableJson } from "../hash.ts";
import { checkProtocol } from "../protocol.ts";
import type { View } from "../view.ts";
import { declaredIn, type Role } from "./declared.ts";
import { hasUserPattern, secretRules } from "./hba-rules.ts";
import { asksForCertificate } from "./hba.ts";
import { parametersIn } from "./parameters.ts";

type Seen = Pick<View, "cluster" | "objects" | "referenced" | "credentials" | "configuration">;

/** Those that the spec alone shows. */
export function credentialRefusals({ cluster, configuration }: Seen): Stall[] {
  const declared = declaredIn(cluster);
  const rotating = declared.roles.find(({ rotation }) => rotation);
  const refusals = parametersIn(declared).refusals;
  if (!rotating || !configuration.postgres.hba.some(hasUserPattern)) return refusals;
  const cause = `${entryName("role", rotating.name)} is not rotated: an HBA rule picks its users by a pattern or a file, and might not hold for the role's logins`;
  return [...refusals, stall("InvalidHba", cause, "name the roles in that rule, or a group of them, as in +staff")];
}

export function credentialProblems(view: Seen): Finding[] {
  return [secretRules(view, presentInput(view)?.postgres).problem, toolkitProblem(view), ...awaitedLogins(view)].filter(
    (problem) => problem !== undefined,
  );
}

function awaitedLogins({ cluster, credentials }: Seen): Wait[] {
  const remedy = `see in \`howdah status ${cluster.metadata.name}\` which standby does not replay`;
  return ((credentials ?? cluster.status)?.roles ?? [])
    .filter(({ nextLogin }) => nextLogin)
    .map(({ name }) => {
      const terms = { key: `login of ${name}`, patienceMs: 10 * MINUTE, next: THEN_STALLED, remedy };
      return waitFor(`every member to have the next login of ${entryName("role", name)}`, terms);
    });
}

/** The first agents would ignore these fields, and call their input fulfilled. */
function toolkitProblem(view: Seen): Stall | undefined {
  const { spec } = view.cluster;
  const entries = [...(spec.roles ?? []), ...(spec.databases ?? []), spec.postgres];
  const fields = ["rotation", "connectionLimit", "validUntil", "hbaFrom"].filter((field) =>
    entries.some((entry) => field in entry),
  );
  if (entries.some((entry) => entry !== spec.postgres && entry.parameters)) fields.push("parameters");
  return fields.length > 0 ? checkProtocol(2, view, `for ${fields.join(", ")}`) : undefined;
}

/** For `plan`. `present` is the cluster as it is applied. */
export function credentialWarnings({ cluster, now }: Pick<View, "cluster" | "now">, present?: PgCluster): string[] {
  const { metadata, spec } = cluster;
  const [roles, before] = [declaredIn(cluster).roles, present ? declaredIn(present).roles : []];
  const missingFrom = (others: Role[], { secretName, secret }: Role): string => {
    const there = others.find((other) => other.secretName === secretName)?.secret?.namespaces ?? [];
    return (secret?.namespaces ?? []).filter((name) => !there.includes(name)).join(", ");
  };
  const ofRole = (role: Role): (string | false | undefined)[] => {
    const { name, secretName, rotation, certificate, validUntil } = role;
    const [entry, rotated] = [entryName("role", name), before.find((each) => each.name === name)?.rotation];
    const added = missingFrom(before, role);
    if (!role.logsIn)
      return [
        (rotation ?? certificate ?? role.secret) && `With nologin, ${entry} has no Secret, certificate or rotation.`,
      ];
    return [
      rotation &&
        !rotated &&
        `Each rotation of ${entry} changes the username in Secret ${secretName} too. Clients must read it again within ${rotation.overlap}.`,
      rotated &&
        !rotation &&
        `Secret ${secretName} goes back to the username ${name} by a last rotation, if it has another.`,
      certificate &&
        !spec.postgres.hbaFrom &&
        !asksForCertificate(spec.postgres.hba ?? [], name) &&
        `No rule in postgres.hba asks ${entry} for its certificate. Add one such as: hostssl all ${JSON.stringify(name)} all cert`,
      validUntil !== undefined &&
        Date.parse(validUntil) <= now &&
        `The password of ${entry} has expired, by its validUntil.`,
      added !== "" &&
        `Secret ${secretName} is copied to ${added}, where the annotation ${annotations.acceptSecretsFrom} must list ${metadata.namespace}.`,
    ];
  };
  const withdrawn = before.map((role) => {
    const namespaces = missingFrom(roles, role);
    return namespaces !== "" && `The copies of Secret ${role.secretName} in ${namespaces} are deleted.`;
  });
  const { hbaFrom } = spec.postgres;
  const reloads =
    hbaFrom &&
    stableJson(hbaFrom) !== stableJson(present?.spec.postgres.hbaFrom) &&
    `The members load the HBA rules in Secret ${hbaFrom.name}, which this plan has not read. None restarts for that.`;
  return [...roles.flatMap(ofRole), ...withdrawn, reloads].filter((warning) => typeof warning === "string");
}
