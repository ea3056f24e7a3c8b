// Reads of what may vanish at any moment, as entries of /proc and of the cgroup tree do.
import { readdirSync, readFileSync, type Dirent } from "node:fs";

const GONE = new Set(["ENOENT", "ESRCH", "ENODEV", "EINVAL"]);

export function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (GONE.has((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

export function contentOf(path: string): string {
  return unlessGone(() => readFileSync(path, "utf8")) ?? "";
}

export function entriesOf(directory: string): Dirent[] {
  return unlessGone(() => readdirSync(directory, { withFileTypes: true })) ?? [];
}
