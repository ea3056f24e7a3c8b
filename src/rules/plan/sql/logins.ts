// A role whose Secret does not log in, and what to do about it.
import type { PgCluster } from "../../../api/kinds.ts";
import { reportsName } from "../../../api/names.ts";
import { loginFaults, type LoginFault, type LoginsReport } from "../../../wire/logins.ts";
import type { MemberReport } from "../../../wire/report.ts";
import { entryName } from "../../../wire/sql.ts";
import { presentInput } from "../configuration.ts";
import { MINUTE, stall, THEN_STALLED, waitFor, type Finding, type Stall } from "../finding.ts";
import { readReport } from "../readers.ts";
import { named, type Snapshot } from "../snapshot.ts";
import type { View } from "../view.ts";
import { declaredIn, type Role } from "./declared.ts";

type Sources = Pick<Snapshot, "cluster" | "objects">;

/** Of the live side. The other side of an online upgrade has a primary too, with epochs of its own. */
function reportTexts(sources: Sources): string[] {
  const reports = named(sources.objects.configMaps, reportsName(sources.cluster.metadata.name))?.data ?? {};
  return presentInput(sources)?.orders.members.flatMap((member) => reports[member] ?? []) ?? [];
}

/** What the last leader of a standby cluster found in the source's catalog. It holds while there is an election. */
export function sourceCatalog(sources: Sources): LoginsReport["source"] {
  if (!reportTexts(sources).some((text) => text.includes("admitsPoolers"))) return undefined;
  return lastLoginCheck(sources)?.logins?.source;
}

/** The report of the last member that led and checked the logins. */
export function lastLoginCheck(sources: Sources): MemberReport | undefined {
  const reports = reportTexts(sources).flatMap((text) => {
    const report = readReport(text);
    return report?.logins ? [report] : [];
  });
  return reports.sort((a, b) => b.epoch - a.epoch)[0];
}

interface Failure {
  role: Role;
  fault: LoginFault;
  standsBy: boolean;
}

type Seen = Pick<View, "cluster" | "primary" | "configuration">;

function failures({ cluster, primary, configuration }: Seen): Failure[] {
  const logins = primary?.report?.logins;
  if (logins?.revision !== configuration.revision) return [];
  const { roles } = declaredIn(cluster);
  return logins.faults.flatMap((found) => {
    const [role, fault] = [roles.find(({ name }) => name === found.role), loginFaults.find((is) => is === found.fault)];
    return role && fault ? [{ role, fault, standsBy: logins.source !== undefined }] : [];
  });
}

/** A standby cluster whose spec does not list a role has not asked that the source have it. */
const isUnasked = ({ role, standsBy }: Failure): boolean => standsBy && role.implied;

export function loginProblems(view: Seen): Finding[] {
  return failures(view)
    .filter((failure) => !isUnasked(failure))
    .map((failure) => {
      const problem = explain(view.cluster, failure);
      if (failure.fault !== "otherSalt") return problem;
      const terms = { key: "logins", patienceMs: MINUTE, next: THEN_STALLED, remedy: problem.remedy };
      return waitFor(
        `the password of ${entryName("role", failure.role.name)} to be checked against the source's`,
        terms,
      );
    });
}

/** The Secrets of roles that the spec only implies, which would not log in after a promotion either. */
export function loginFindings(view: Seen): string[] {
  return failures(view)
    .filter((failure) => isUnasked(failure) && !["missing", "noPassword", "otherSalt"].includes(failure.fault))
    .map((failure) => explain(view.cluster, failure))
    .map(({ cause, remedy }) => `${cause}. To fix that, ${remedy}`);
}

function explain({ metadata }: PgCluster, { role, fault, standsBy }: Failure): Stall {
  const there = standsBy ? " on the source" : "";
  const alter = (change: string): string => `run ALTER ROLE ... ${change}${there}`;
  const orRetire = "or give the entry the attribute nologin";
  const setAgain = "set the password again on the source, with password_encryption = 'scram-sha-256'";
  const otherPassword = role.passwordFrom
    ? `put the source's password in Secret ${role.passwordFrom.name}, as ${role.passwordFrom.key}, or change it on the source`
    : standsBy
      ? "put the source's password in a Secret, and name that in the role's passwordFrom"
      : `put that password in a Secret and name it in the role's passwordFrom, or lock its present clients out with \`howdah rotate-password ${metadata.name} --role ${role.name}\``;
  const explanations: Record<LoginFault, [cause: string, remedy: string]> = {
    missing: ["the source has no such role", "create it there, or take it out of roles until the promotion"],
    nologin: [`the role has NOLOGIN${there}`, `${alter("LOGIN")}, ${orRetire}`],
    expired: [`its password has expired${there}`, `${alter("VALID UNTIL 'infinity'")}, ${orRetire}`],
    noConnections: [`its connection limit is 0${there}`, `${alter("CONNECTION LIMIT -1")}, ${orRetire}`],
    noPassword: ["it has no password on the source", "give it the Secret's password there"],
    md5: ["the source stores its password as md5", `${setAgain}, or add an md5 rule to postgres.hba`],
    otherSalt: ["the source stores its password in a form that cannot be checked", setAgain],
    otherPassword: [
      standsBy ? "it has another password on the source" : "it has kept the source's password",
      otherPassword,
    ],
  };
  const [cause, remedy] = explanations[fault];
  return stall(
    "LoginFails",
    `Secret ${role.secretName} does not log in as ${entryName("role", role.name)}: ${cause}`,
    remedy,
  );
}
