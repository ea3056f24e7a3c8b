import type { Tone } from "./model/health.ts";
import { paint, printable } from "./terminal.ts";

export type Cell = string | number | undefined | { text: string; tone: Tone };

/** Aligned columns, as kubectl prints them. An absent value shows as `-`. */
export function table(rows: Cell[][]): string {
  const textOf = (cell: Cell): string => printable(typeof cell === "object" ? cell.text : String(cell ?? "-"));
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => textOf(row[column]).length)));
  const padded = (cell: Cell, column: number): string => {
    const text = textOf(cell);
    const padding = " ".repeat(Math.max((widths[column] ?? 0) - text.length, 0));
    return paint(text, typeof cell === "object" ? cell.tone : undefined) + padding;
  };
  return rows.map((row) => row.map(padded).join("   ").trimEnd()).join("\n");
}

/** Joins the paragraphs that there are. */
export function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}
