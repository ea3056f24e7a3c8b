// The default PostgreSQL image, as a template that serves every major version.

/**
 * The newest minor releases when this Howdah was released: https://www.postgresql.org/support/versioning/
 * A tag that names one changes with them, so a security upgrade has something to roll out.
 */
const RELEASES: Partial<Record<number, string>> = {
  13: "13.23",
  14: "14.25",
  15: "15.20",
  16: "16.16",
  17: "17.12",
  18: "18.6",
};

export const NEWEST_MAJOR = Math.max(...Object.keys(RELEASES).map(Number));

/**
 * CRI-O refuses a name with no registry: https://github.com/containers/image/blob/main/docs/containers-registries.conf.5.md#short-name-aliasing-modes
 * The tag names Debian's release too, as another C library may sort text differently.
 */
export const DEFAULT_POSTGRES_IMAGE = "docker.io/library/postgres:{release}-trixie";

/** For a major version that is newer than this Howdah, `{release}` is the major version too. */
export function postgresImageOf(template: string, major: number): string {
  return template.replace(
    /\{(major|release)\}/g,
    (_, name) => (name === "release" && RELEASES[major]) || String(major),
  );
}
