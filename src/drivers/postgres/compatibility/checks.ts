// What an image lacks for data that was made elsewhere. `session` is on an empty server of that image.
import { literal } from "../quote.ts";
import { isTurnedAway, namesOf, rowOf, type Session } from "../session.ts";
import { plainLocale, type Facts, type Locale } from "./facts.ts";

const databasesOf = (items: { database: string }[]): string =>
  [...new Set(items.map(({ database }) => database))].join(", ");

export async function checkExtensions(session: Session, { extensions }: Facts): Promise<string[]> {
  const available = await namesOf(session, "select name from pg_available_extensions");
  const missing = extensions.filter(({ name }) => !available.includes(name));
  return [...new Set(missing.map(({ name }) => name))].map(
    (name) =>
      `The image lacks the extension ${name}, which is installed in ${databasesOf(missing.filter((each) => each.name === name))}. Use an image that has it, or drop it`,
  );
}

export interface LocaleFindings {
  missing: string[];
  /** Those that sort by another version of their library. */
  changed: string[];
}

/** These sort by code point, whatever library has them. */
const BYTEWISE = /^(C|POSIX|C\..*)$/i;

const described = (version: Locale["version"]): string => (version ? `version ${version}` : "an unknown version");

export async function checkLocales(session: Session, { locales }: Facts): Promise<LocaleFindings> {
  const findings: LocaleFindings = { missing: [], changed: [] };
  const keyOf = ({ provider, name }: Locale): string => `the ${provider} locale ${name}`;
  for (const key of new Set(locales.map(keyOf))) {
    const uses = locales.filter((locale) => keyOf(locale) === key);
    const actual = uses[0] && (await withProbe(session, uses[0]))?.version;
    const stale = uses.filter(({ version }) => version !== undefined && version !== actual);
    if (actual === undefined) findings.missing.push(`The image lacks ${key}, which is used in ${databasesOf(uses)}`);
    else if (stale[0] && !BYTEWISE.test(stale[0].name)) {
      findings.changed.push(
        `The image has ${described(actual)} of ${key}, and the indexes of ${databasesOf(stale)} were built with ${described(stale[0].version)}`,
      );
    }
  }
  return findings;
}

/**
 * The version of a locale, which is null if it has none, and what `ask` finds of a collation that sorts by it.
 * Nothing, for a locale that is not there.
 */
export async function withProbe<T extends object>(
  session: Session,
  { provider, name }: Pick<Locale, "provider" | "name">,
  ask?: (collation: string) => Promise<T>,
): Promise<({ version: string | null } & Partial<T>) | undefined> {
  const versionBy = (condition: string): Promise<{ version: string | null } & Partial<T>> =>
    rowOf(session, `select min(collversion) as version from pg_collation where ${condition}`);
  await session.query("begin");
  const found = await session
    .query(`create collation public.probe (provider = ${provider}, locale = ${literal(name)})`)
    .then(
      async () => ({ ...(await ask?.("public.probe")), ...(await versionBy("collname = 'probe'")) }),
      (error: Error) => error,
    );
  await session.query("rollback");
  if (!(found instanceof Error)) return found;
  // A server that is out of memory, or is stopping, has said nothing of the locale.
  if (!isTurnedAway(found) || found.code?.startsWith("53")) throw found;
  // One of another encoding cannot be tried in this database, but initdb has listed it.
  if (!found.message.includes("does not match locale")) return undefined;
  return versionBy(`collprovider = 'c' and ${plainLocale("collcollate")} = ${plainLocale(literal(name))}`);
}
