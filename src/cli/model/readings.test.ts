import fc from "fast-check";
import { expect, test } from "vitest";
import { seeded, trickyText } from "../../../test/properties.ts";
import { Metrics } from "../../drivers/prometheus/metrics.ts";
import { readingOf } from "./metrics.ts";

test("every series is read back, whatever its labels hold and whatever lies between", () => {
  const series = fc.uniqueArray(fc.tuple(trickyText, fc.nat()), { selector: ([name]) => name, minLength: 1 });
  const property = fc.property(series, fc.array(trickyText), (counts, noise) => {
    const metrics = new Metrics();
    for (const [datname, count] of counts) metrics.add("pg_stat_activity_count", "", count, { labels: { datname } });
    const connections = counts.reduce((sum, [, count]) => sum + count, 0);
    expect(readingOf([...noise, ...metrics.text.split("\n")])).toEqual({ connections, lagBytes: {} });
  });
  fc.assert(property, seeded());
});
