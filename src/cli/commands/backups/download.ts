// A local file or folder that appears only once it is whole, and that only its owner can read.
import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";

type Kind = "file" | "folder";

export function requireNew(kind: Kind, path: string): void {
  if (existsSync(path)) throw new Error(`${path} exists, and is not overwritten. Name another ${kind}.`);
}

/** `fill` gets an empty one beside `path`, which is removed if it fails. */
export async function download<T>(kind: Kind, path: string, fill: (partial: string) => Promise<T>): Promise<T> {
  const partial = `${path.replace(/\/+$/, "")}.${process.pid}.partial`;
  const creation = kind === "file" ? writeFile(partial, "", { flag: "wx", mode: 0o600 }) : mkdir(partial, 0o700);
  await creation.catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`${path} cannot be written (${cause.code}). Name another ${kind}.`, { cause });
  });
  try {
    const result = await fill(partial);
    // A download may take hours, and a rename replaces what has appeared meanwhile.
    requireNew(kind, path);
    await rename(partial, path);
    return result;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}
