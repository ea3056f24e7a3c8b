import { expect, test } from "vitest";
import { byTime, notesOf, parseLogLine } from "./logs.ts";

test("a line of Postgres keeps its notes, and any other text is kept whole", () => {
  const line = parseLogLine(
    "shop-1",
    '2026-01-01T00:00:00Z {"level":"error","logger":"postgres","msg":"no","hint":"yes"}',
  )!;
  expect([line.level, line.source, line.message, notesOf(line)]).toEqual(["error", "postgres", "no", ["hint: yes"]]);
  expect(parseLogLine("shop-1", "2026-01-01T00:00:00Z {half")).toMatchObject({ level: "info", message: "{half" });
});

test("times with any number of decimals sort", () => {
  const lines = ["00.5Z c", "00Z a", "00.45Z b"].map((end) => parseLogLine("p", `2026-01-01T00:00:${end}`)!);
  expect(lines.sort(byTime).map(({ message }) => message)).toEqual(["a", "b", "c"]);
});
