import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Whether a process lives and works in `directory`, as all of a server's do in its data directory. */
export function worksIn(pid: number, directory: string): boolean {
  try {
    return [directory, `${directory} (deleted)`].includes(readlinkSync(`/proc/${pid}/cwd`));
  } catch {
    return false;
  }
}

export function processesIn(directory: string): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && worksIn(pid, directory));
}

/** The name spares a person's shell that happens to be in the data directory. */
export function serverProcesses(data: string): number[] {
  return processesIn(data).filter((pid) => /postgres|postmaster/.test(procFile(pid, "comm") ?? ""));
}

/** Nothing, if the process has ended. */
export function procFile(pid: number, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8").trim();
  } catch {
    return undefined;
  }
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended already.
  }
}
