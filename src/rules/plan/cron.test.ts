import fc from "fast-check";
import { expect, test } from "vitest";
import { outcomeOf, seeded } from "../../../test/properties.ts";
import { occurrencesOf } from "./cron.ts";
import { DAY, MINUTE } from "./finding.ts";
import { awaitWindow } from "./rollout/windows.ts";

/** A field's text, and the values that it stands for. */
function field(least: number, most: number) {
  const all = Array.from({ length: most - least + 1 }, (_, at) => least + at);
  const some = fc.subarray(all, { minLength: 1, maxLength: 3 });
  return fc.oneof(
    fc.constant({ text: "*", values: all }),
    some.map((values) => ({ text: values.join(","), values })),
    fc
      .integer({ min: 2, max: 5 })
      .map((step) => ({ text: `*/${step}`, values: all.filter((_, at) => at % step === 0) })),
  );
}

const everyDay = fc.constant({ text: "*", values: undefined });
const days = fc.oneof(fc.tuple(field(1, 31), everyDay), fc.tuple(everyDay, field(0, 6)));
const schedules = fc
  .tuple(field(0, 59), field(0, 23), field(1, 12), days)
  .map(([minute, hour, month, [day, weekday]]) => ({
    text: [minute, hour, day, month, weekday].map(({ text }) => text).join(" "),
    timesOn(midnight: number) {
      const date = new Date(midnight);
      const fits =
        month.values.includes(date.getUTCMonth() + 1) &&
        (day.values?.includes(date.getUTCDate()) ?? true) &&
        (weekday.values?.includes(date.getUTCDay()) ?? true);
      return fits ? hour.values.flatMap((h) => minute.values.map((m) => midnight + (h * 60 + m) * MINUTE)) : [];
    },
  }));

const times = fc.integer({ min: Date.parse("2026-01-01"), max: Date.parse("2030-01-01") });

test("a schedule's last and next times are those that a walk through the calendar finds", () => {
  const property = fc.property(schedules, times, ({ text, timesOn }, now) => {
    const walk = (step: number, pick: (times: number[]) => number | undefined) => {
      for (let day = 0; day < 9 * 366; day++) {
        const found = pick(timesOn(now - (now % DAY) + step * day * DAY));
        if (found !== undefined) return found;
      }
      return undefined;
    };
    const next = walk(1, (each) => each.find((time) => time > now));
    fc.pre(next !== undefined);
    expect(occurrencesOf(text, "UTC", now)).toEqual({
      last: walk(-1, (each) => each.findLast((time) => time <= now)),
      next,
    });
  });
  fc.assert(property, seeded());
});

test("while clocks change, the last time is past, the next is ahead, and neither ever goes back", () => {
  const changes = fc.constantFrom(
    ["Europe/Paris", "2026-03-29T01:00:00Z"],
    ["Europe/Paris", "2026-10-25T01:00:00Z"],
    ["America/New_York", "2026-11-01T06:00:00Z"],
    ["Australia/Lord_Howe", "2026-04-04T15:00:00Z"],
  );
  const daily = fc.tuple(field(0, 59), field(0, 3)).map(([minute, hour]) => `${minute.text} ${hour.text} * * *`);
  const near = fc.integer({ min: -120, max: 120 }).map((minutes) => minutes * MINUTE);
  const property = fc.property(daily, changes, near, fc.nat(60), (text, [zone, change], offset, minutes) => {
    const now = Date.parse(change) + offset;
    const [early, late] = [occurrencesOf(text, zone, now), occurrencesOf(text, zone, now + minutes * MINUTE)];
    expect(early.last).toBeLessThanOrEqual(now);
    expect(early.next).toBeGreaterThan(now);
    expect(late.last).toBeGreaterThanOrEqual(early.last!);
    expect(late.next).toBeGreaterThanOrEqual(early.next!);
  });
  fc.assert(property, seeded(150));
});

test("whatever the CRD lets through is a window with a time, or is refused", () => {
  const noise = fc.string({ unit: fc.constantFrom(..."0139*,/-?LW", "SUN", "FEB", "31"), minLength: 1, maxLength: 3 });
  const fields = fc.array(fc.oneof(noise, { weight: 2, arbitrary: fc.constant("*") }), { minLength: 5, maxLength: 5 });
  const property = fc.property(fields, times, (texts, now) => {
    const start = texts.join(" ");
    const found = awaitWindow([{ start, duration: "1h", timeZone: "UTC" }], now, "");
    if (found?.kind === "wait") expect(found).toMatchObject({ until: expect.toSatisfy((time: number) => time > now) });
    // A schedule of backups is judged alike.
    const runs = outcomeOf(() => occurrencesOf(start, "UTC", now));
    expect(runs instanceof Error || runs.next === undefined).toBe(found?.kind === "stall");
  });
  fc.assert(property, seeded());
});
