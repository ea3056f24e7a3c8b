import type { Command } from "commander";
import { suggest } from "./suggest.ts";

/** The first argument by which the shells' scripts ask. */
export const COMPLETE = "__complete";

/** Prints a candidate per line, and last what kubectl expects of a plugin: `:4`, or `:0` if files will do. */
export async function complete(program: Command, words: string[]): Promise<void> {
  const partial = words.at(-1) ?? "";
  const suggestion = suggest(program, words.slice(0, -1), partial);
  if (suggestion === "files") return console.log(":0");
  const candidates = Array.isArray(suggestion)
    ? suggestion
    : await (await import("./look-up.ts")).lookUp(suggestion).catch(() => []);
  console.log([...candidates.filter((candidate) => candidate.startsWith(partial)), ":4"].join("\n"));
}
