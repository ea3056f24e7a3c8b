// This pod's end of a logical replication, for the program that drives it.
import type pg from "pg";
import { SUPERUSER } from "../../../wire/pod.ts";
import type { Installation } from "../installation.ts";
import { UNTRACKED } from "../objects/attempts.ts";
import { majorOf, superuserSettings } from "../session-settings.ts";
import { localLogin } from "../session.ts";
import { PORTABLE_TEXT } from "./remote.ts";

/** Each commit waits for a standby: nothing is done to the other end on the strength of what a failover could undo. */
export function localEnd(installation: Installation, database: string, name: string): pg.ClientConfig {
  const settings = { ...superuserSettings(majorOf(installation)), ...UNTRACKED, ...PORTABLE_TEXT };
  const login = localLogin(installation, { user: SUPERUSER, database }, { ...settings, synchronous_commit: "on" });
  return { ...login, application_name: name, client_encoding: "UTF8" };
}
