// The parameters that the running server has read for the last time. `howdah plan` compares a new spec with these, as
// the spec before it may have been refused, or may still await its restart.
import { reservedParameters } from "../../../api/parameters.ts";
import { STANDBY_LIMITS } from "../../../wire/limits.ts";
import type { StartParameters } from "../../../wire/preview.ts";
import { parametersFor, type UserConfig, type Parameters } from "./configuration.ts";
import type { Installation } from "../installation.ts";
import { rowsOf, type Session } from "../session.ts";

export interface Setting {
  name: string;
  running: string;
  unit: string | null;
  builtIn: string;
  fromFile: boolean;
}

export interface Configured {
  /** The user's, as last accepted. */
  chosen: Parameters;
  /** Howdah's, for a spec that has none. */
  defaults: Parameters;
}

/** People often write down the values that these have anyway, which restarts nothing. */
const ALWAYS: string[] = [...STANDBY_LIMITS, "shared_buffers", "wal_level"];

const MOST_PARAMETERS = 150;
const LONGEST_VALUE = 1000;

export async function readStartParameters(
  session: Session,
  installation: Installation,
  major: number,
  accepted: UserConfig | undefined,
): Promise<StartParameters> {
  const settings = await rowsOf<Setting>(
    session,
    `select lower(name) as name, setting as running, unit, coalesce(boot_val, '') as "builtIn",
       source = 'configuration file' as "fromFile"
     from pg_settings where context = 'postmaster' order by name like '%.%', name`,
  );
  const defaults = parametersFor(installation, major, { parameters: {}, hba: [] }, { member: "", admitsClients: true });
  return startParametersOf(settings, { chosen: accepted?.parameters ?? {}, defaults });
}

/** The core's other parameters have their built-in values, and the planner knows their names. */
export function startParametersOf(settings: Setting[], { chosen, defaults }: Configured): StartParameters {
  const telling = ({ name, fromFile }: Setting): boolean =>
    !reservedParameters.includes(name) && (fromFile || name in chosen || name.includes(".") || ALWAYS.includes(name));
  return Object.fromEntries(
    settings
      .filter(telling)
      .slice(0, MOST_PARAMETERS)
      .map(({ name, running, unit, builtIn }) => [
        name,
        {
          running: running.slice(0, LONGEST_VALUE),
          unit: unit ?? undefined,
          chosen: chosen[name]?.slice(0, LONGEST_VALUE),
          unset: (defaults[name] ?? builtIn).slice(0, LONGEST_VALUE),
        },
      ]),
  );
}
