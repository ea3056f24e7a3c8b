// The notes, as a person reads them.
import type { Note } from "./convert.ts";
import type { Verdict } from "./core/field.ts";

/** In the order in which they are shown. */
const LABELS: Record<Verdict, string> = {
  needed: "needed",
  unsupported: "not supported",
  changed: "changed",
  check: "check",
  omitted: "omitted",
  mapped: "mapped",
};

const WIDTH = Math.max(...Object.values(LABELS).map(({ length }) => length));

function grouped<T>(items: T[], keyOf: (item: T) => string): [string, T[]][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return [...groups];
}

function linesFor(notes: Note[], label: string): string[] {
  return grouped(notes, ({ message }) => message).flatMap(([message, alike]) => {
    const lines = [...alike.map(({ path }) => path), alike[0]?.path && message ? `  ${message}` : message];
    return lines.filter(Boolean).map((line, index) => `  ${(index === 0 ? label : "").padEnd(WIDTH)}  ${line}`);
  });
}

function section(title: string, notes: Note[]): string {
  const lines = Object.entries(LABELS).flatMap(([verdict, label]) =>
    linesFor(
      notes.filter((note) => note.verdict === verdict),
      label,
    ),
  );
  return [title, ...lines].join("\n");
}

/** Fields with the same message share it. Those that were simply mapped are listed only if `verbose`. */
export function reportText(notes: Note[], verbose = false): string {
  const own = notes.filter(({ isOther }) => !isOther);
  const others = notes.filter(({ isOther }) => isOther).map((note) => ({ ...note, path: note.object }));
  const shown = own.filter(({ verdict }) => verbose || verdict !== "mapped");
  const count = (verdict: Verdict): string => {
    const fields = own.filter((note) => note.verdict === verdict).map(({ object, path }) => `${object} ${path}`);
    return `${new Set(fields).size} ${LABELS[verdict]}`;
  };
  return [
    ...grouped(shown, ({ object }) => object).map(([object, its]) => section(object, its)),
    ...(others.length > 0 ? [section("Other documents", others)] : []),
    `Fields: ${(["mapped", "changed", "unsupported", "omitted"] as const).map(count).join(", ")}.`,
  ].join("\n\n");
}
