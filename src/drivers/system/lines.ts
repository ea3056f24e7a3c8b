import type { Readable } from "node:stream";

export const LONGEST_LINE = 65_536;

/** A stream that sends too long a line is destroyed, and nothing is heard from there on. */
export function onLines(stream: Readable, hear: (line: string) => void): void {
  let partial = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = (partial + chunk).split("\n");
    partial = lines.pop() ?? "";
    for (const line of lines) {
      if (line.length > LONGEST_LINE) stream.destroy();
      if (!stream.destroyed) hear(line);
    }
    if (partial.length > LONGEST_LINE) stream.destroy();
  });
}
