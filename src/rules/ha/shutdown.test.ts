import { expect, test } from "vitest";
import { A, B, decides, ORDERS, PRIMARY, told, viewOf, type Situation } from "../../../test/ha/situation.ts";
import { decide } from "./decide.ts";
import { isCheckpointing, isStoppingCleanly } from "./shutdown.ts";
import type { View } from "./view.ts";

const ALONE = { self: "a", postgres: PRIMARY, record: { sync: { members: [], required: 0 } } };
const ONE = { members: ["a"], instances: 1 };

/** `forMs` after the view was taken, with the checkpointer last seen to work `idleMs` ago. */
function later(situation: Situation, forMs: number, idleMs: number, change: Partial<View> = {}) {
  const view = viewOf(situation);
  const now = view.now + forMs;
  return told(decide({ ...view, ...change, now, times: { ...view.times, answered: now, wrote: now - idleMs } }));
}

test.each([
  ["restart", { restart: { id: "one", member: "a" } }],
  ["hibernation", { fenced: ["a"] }],
])("for a %s, checkpoints come first until one is quick or they gain nothing", (_, order) => {
  const after = (lastMs: number, previousMs: number) => {
    const view = viewOf({ ...ALONE, orders: { ...ONE, ...order } });
    const times = { ...view.times, checkpoint: view.now };
    return told(decide({ ...view, times, checkpoints: { lastMs, previousMs } }));
  };
  expect(after(30_000, Infinity)).toMatch(/^checkpoint/);
  expect(after(5000, 30_000)).toMatch(/^checkpoint/);
  expect(after(200, 5000)).toMatch(/^shutDown/);
  expect(after(4500, 5000)).toMatch(/^shutDown/);
});

test("the primary serves for as long as the checkpoint advances", () => {
  const situation = { ...ALONE, orders: { ...ONE, restart: { id: "one", member: "a" } } };
  expect(later(situation, 3_600_000, 1000, { task: "checkpoint" })).toMatch(/^rest: this member is the primary/);
  expect(later(situation, 3_600_000, 61_000, { task: "checkpoint" })).toMatch(/^shutDown/);
  const impatient = { ...situation, orders: { ...situation.orders, waits: { stuckCheckpoint: 5000 } } };
  expect(later(impatient, 3_600_000, 6000, { task: "checkpoint" })).toMatch(/^shutDown/);
});

test("only a long checkpoint that writes is told of, and also between two of them", () => {
  const view = viewOf(A);
  const now = 1_000_000;
  const is = (runsMs: number, idleMs: number, change?: Partial<View>) => {
    const times = { ...view.times, task: now - runsMs, wrote: now - idleMs };
    return isCheckpointing({ ...view, now, times, task: "checkpoint", ...change });
  };
  expect([is(5000, 0), is(500_000, 1000), is(500_000, 61_000)]).toEqual([false, true, false]);
  expect(is(0, 1000, { task: undefined, checkpoints: { lastMs: 500_000, previousMs: Infinity } })).toBe(true);
});

test("a shutdown that nobody waits to succeed is killed only when it has long stood still", () => {
  const situation = {
    ...ALONE,
    postgres: { state: "stopping" },
    orders: { ...ONE, fenced: ["a"] },
  } satisfies Situation;
  expect(later(situation, 120_000, 120_000)).toBe("wait: Postgres to stop");
  expect(later(situation, 3_600_000, 1000)).toBe("wait: Postgres to stop");
  expect(later(situation, 3_600_000, 301_000)).toMatch(/^kill/);
});

test("a stop that even a kill cannot finish is not waited for", () => {
  const view = viewOf({ ...ALONE, postgres: { state: "stopping" }, orders: { ...ONE, fenced: ["a"] } });
  expect(isStoppingCleanly(view)).toBe(true);
  expect(isStoppingCleanly({ ...view, now: 400_000 })).toBe(false);
  expect(isStoppingCleanly({ ...view, failures: { kill: { count: 1, at: 0, message: "" } } })).toBe(false);
});

test("a switchover does not wait out a slow shutdown", () => {
  const record = { lead: { kind: "handover", member: "a", to: "b" } } as const;
  const situation = { ...A, postgres: { state: "stopping" }, record } satisfies Situation;
  expect(later(situation, 21_000, 0)).toBe("write: b did not take over from a in time");
});

test("nor does any other stop that ends in a change of primary", () => {
  const stopping = { ...A, postgres: { state: "stopping" }, forMs: 19_000 } satisfies Situation;
  const after = (situation: Situation, change: Partial<View> = {}) => {
    const view = viewOf(situation);
    return told(decide({ ...view, ...change, times: { ...view.times, wrote: view.now } }));
  };
  const slow = { ...stopping, forMs: 21_000 };
  expect(after(stopping)).toMatch(/^wait/);
  expect(after(slow)).toMatch(/^kill/);
  expect(after(slow, { leavingSince: 0 })).toMatch(/^kill/);
  const switchover = { lead: { kind: "handover", member: "a", to: "b" } } as const;
  expect(after({ ...slow, record: switchover }, { leavingSince: 0 })).toMatch(/^kill/);
  expect(after({ ...slow, orders: { fenced: ["a"] } })).toMatch(/^kill/);
  expect(after({ ...slow, orders: { fenced: ORDERS.members } })).toMatch(/^wait/);
  expect(after({ ...slow, peers: { b: {} } }, { leavingSince: 0 })).toMatch(/^wait/);
});

test("a restart in place beside standbys goes on while it advances, and is not waited for when it stands still", () => {
  const orders = { restart: { id: "one", member: "a" } };
  const view = viewOf({ ...A, postgres: { state: "stopping" }, orders, forMs: 90_000 });
  const idleFor = (ms: number) => told(decide({ ...view, times: { ...view.times, wrote: view.now - ms } }));
  expect(idleFor(1000)).toBe("wait: Postgres to stop");
  expect(idleFor(21_000)).toMatch(/^kill/);
});

test("in hibernation a standby streams for as long as the primary takes", () => {
  expect(decides({ ...B, orders: { fenced: ORDERS.members }, forMs: 90_000 })).toBe("wait: the primary's last WAL");
});

test("a primary that is cut off is killed during its shutdown only if its postmaster hangs", () => {
  const postgres = { state: "stopping" } as const;
  const cutOff = { ...A, postgres, peers: {}, orders: { fenced: ["a"] }, api: "down" as const, forMs: 6000 };
  expect(decides({ ...cutOff, hung: true })).toMatch(/^kill: neither the API server nor the standbys/);
  expect(decides(cutOff)).toBe("wait: Postgres to stop");
});
