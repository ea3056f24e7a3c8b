import { expect, test } from "vitest";
import { Metrics } from "../../prometheus/metrics.ts";
import { addRows } from "./query.ts";
import type { Row } from "./server.ts";

function outcomeOf(rows: Row[], labels = ["state"]) {
  const metrics = new Metrics();
  const fault = addRows(metrics, { name: "my-orders", database: "", sql: "", labels, timeoutMs: 1 }, rows);
  return { fault, samples: metrics.text.split("\n").filter((line) => /^\w/.test(line)) };
}

test("numbers and booleans are metrics, and a null is none", () => {
  expect(outcomeOf([{ state: "new", total: "3", "?late?": "t", sum: null }])).toEqual({
    samples: ['my_orders_total{state="new"} 3', 'my_orders__late_{state="new"} 1'],
  });
});

test.each([
  [[{ total: "1" }], "no column state"],
  [[{ state: "a", note: "text" }], "neither a number"],
  [Array.from({ length: 2 }, () => ({ state: "a", n: "1" })), "same labels"],
  [Array.from({ length: 1001 }, (_, at) => ({ state: String(at), n: "1" })), "more than 1000"],
])("rows that would spoil the scrape are a fault: %#", (rows, fault) => {
  const outcome = outcomeOf(rows);
  expect(outcome.fault).toContain(fault);
  expect(outcome.samples.length).toBeLessThan(2);
});
