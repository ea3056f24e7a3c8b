import { expect, test } from "vitest";
import { slotChanges, slotName } from "./slots.ts";

test("a slot is named for both ends, within 63 bytes whatever the cluster is called", () => {
  expect(slotName(`${"a".repeat(40)}-12`, "a-3")).toBe("howdah_12_of_3");
});

test("missing slots are made, lost ones made anew, and unwanted ones dropped once they are idle", () => {
  const slot = (name: string, state = {}) => ({ name, active: false, lost: false, ...state });
  const present = [slot("kept"), slot("lost", { lost: true }), slot("gone"), slot("leaving", { active: true })];
  expect(slotChanges(present, ["kept", "lost", "new"])).toEqual({ drop: ["lost", "gone"], create: ["lost", "new"] });
});
