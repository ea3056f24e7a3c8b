// Holds the parameters of a spec against those that the running server knows. For a preview only: what is in force is
// decided by each member's own Postgres.
import { closestMatch } from "leven";
import { entryName } from "../../../wire/sql.ts";
import { stall, type Stall } from "../finding.ts";
import { declaredIn } from "../sql/declared.ts";
import type { View } from "../view.ts";

/** PostgreSQL takes these, but leaves them out of pg_settings. */
const UNLISTED = ["default_with_oids", "role", "seed", "session_authorization", "ssl_renegotiation_limit"];
const FORMER_NAMES = ["sort_mem", "ssl_ecdh_curve", "vacuum_mem"];

/** Each is compared with hundreds of names. */
const MOST_TOLD = 20;

interface ParameterMap {
  /** Completes "which ... sets". */
  place: string;
  parameters?: object;
}

export interface UnknownParameters {
  refusals: Stall[];
  warnings: string[];
}

/** `isNewImage`: the spec names another image than the one that runs, which may know more. */
export function unknownParameters(view: View, maps: ParameterMap[], isNewImage: boolean): UnknownParameters {
  const found: UnknownParameters = { refusals: [], warnings: [] };
  const report = view.primary?.report;
  if (!report?.parameterNames || report.postgresVersion !== view.spec.postgres.version) return found;
  const listed = report.parameterNames.split(" ");
  const known = new Set([...listed, ...UNLISTED, ...FORMER_NAMES]);
  const libraries = new Set(listed.flatMap((name) => libraryOf(name) ?? []));

  const unknown = maps
    .flatMap(({ place, parameters = {} }) => Object.keys(parameters).map((name) => ({ name, place })))
    .filter(({ name }) => !known.has(name.toLowerCase()));
  for (const { name, place } of unknown) {
    if (found.refusals.length + found.warnings.length === MOST_TOLD) break;
    const [library, likely] = [libraryOf(name.toLowerCase()), nearest(name.toLowerCase(), listed)];
    // A name with a dot may be an application's own, or belong to a library that is not loaded yet.
    if (library !== undefined && !libraries.has(library) && !likely) continue;
    const cause = `PostgreSQL ${report.release} has no parameter ${JSON.stringify(name.slice(0, 100))}, which ${place} sets`;
    const remedy = likely ? `write ${likely}, if that is meant` : "correct or remove it";
    if (library === undefined && !isNewImage) found.refusals.push(stall("InvalidParameter", cause, remedy));
    else found.warnings.push(`${cause}.${likely ? ` Is ${likely} meant?` : ""}`);
  }
  return found;
}

const libraryOf = (name: string): string | undefined => /^([^.]*)\./.exec(name)?.[1];

export function parameterMapsOf({ cluster }: View): ParameterMap[] {
  const { roles, databases } = declaredIn(cluster);
  return [
    { place: "postgres.parameters", parameters: cluster.spec.postgres.parameters },
    ...roles.map(({ name, parameters }) => ({ place: entryName("role", name), parameters })),
    ...databases.map(({ name, parameters }) => ({ place: entryName("database", name), parameters })),
  ];
}

/** The name that the fewest edits lead to, if they are few enough for a slip. */
const nearest = (typed: string, names: string[]): string | undefined =>
  closestMatch(typed, names, { maxDistance: typed.length > 12 ? 3 : 2 });
