/** Aligned columns, as kubectl prints them. An absent value shows as `-`. */
export function table(rows: (string | number | undefined)[][]): string {
  const texts = rows.map((row) => row.map((cell) => String(cell ?? "-")));
  const width = (column: number): number => Math.max(...texts.map((row) => row[column]?.length ?? 0));
  const widths = (texts[0] ?? []).map((_, column) => width(column));
  const line = (row: string[]): string => row.map((text, column) => text.padEnd(widths[column] ?? 0)).join("   ");
  return texts.map((row) => line(row).trimEnd()).join("\n");
}

/** Joins the paragraphs that there are. */
export function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}
