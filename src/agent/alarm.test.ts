import { expect, test } from "vitest";
import { Alarm, within } from "./alarm.ts";

test("an early ring ends only a sleep that is nearly over", async () => {
  const alarm = new Alarm();
  const sleep = alarm.sleep(60_000);
  alarm.ringEarly(1000);
  expect(await within(10, sleep)).toBe(false);
  alarm.ringEarly(60_000);
  expect(await within(1000, sleep)).toBe(true);
});
