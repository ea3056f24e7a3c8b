// The programs that a user would type, from the PATH of `sandbox run`.
import { exec } from "../../../src/drivers/system/programs.ts";

export async function kubectl(args: string[], input?: string) {
  return (await exec(["kubectl", ...args], { input })).trim();
}

export async function howdah(args: string[], input?: string) {
  return (await exec(["howdah", ...args], { input })).trim();
}

/** Applies objects of any kind. */
export function applyObjects(namespace: string, ...items: object[]) {
  return kubectl(["apply", "-n", namespace, "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
}
