import { existsSync, realpathSync } from "node:fs";
import * as z from "zod/mini";
import type { Installation } from "../postgres/installation.ts";
import { decode } from "../wire/codec.ts";
import { DEFAULTS_VARIABLE, environment, paths, ports } from "../wire/pod.ts";

/** Who this agent is. */
export type Identity = Record<keyof typeof environment, string>;

export function readIdentity(): Identity {
  const entries = Object.entries(environment).map(([key, variable]) => {
    const value = process.env[variable];
    if (!value) throw new Error(`${variable} is not set: the agent must run in a pod that the operator made`);
    return [key, value];
  });
  return Object.fromEntries(entries) as Identity;
}

export function findInstallation(): Installation {
  return {
    data: paths.data,
    wal: existsSync(paths.walVolume) ? `${paths.walVolume}/pg_wal` : undefined,
    // Processes are found by their working directory, which the kernel names without symbolic links.
    run: realpathSync(paths.run),
    port: ports.postgres,
    busybox: `${paths.toolkit}/bin/busybox`,
    defaults: podDefaults(),
  };
}

function podDefaults(): Record<string, string> {
  const defaults = decode(z.record(z.string(), z.string()), process.env[DEFAULTS_VARIABLE] ?? "{}");
  if (!defaults.ok) throw new Error(`${DEFAULTS_VARIABLE} cannot be used, because ${defaults.error}`);
  return defaults.value;
}
