import { describe, expect, test } from "vitest";
import { at, decides, ELECTION, standby, viewOf, VOTER, votes, type Situation } from "../../../test/ha/situation.ts";
import { decide } from "./decide.ts";
import { heartbeatOf } from "./outputs.ts";

describe("an election", () => {
  test("has no ballot from a member that may still receive WAL, and no position from one on probation", () => {
    expect(heartbeatOf(viewOf({ ...VOTER, postgres: standby(100, false) })).ballot).toBeUndefined();
    const { ballot } = heartbeatOf(viewOf({ ...VOTER, stored: { probation: { timeline: 1 } } }));
    expect(ballot).toMatchObject({ round: "r", position: undefined });
  });

  test("that rebuilds the record, and is forced, skips the timelines that a silent member may have begun", () => {
    const record = { ...ELECTION, lead: { ...ELECTION.lead, rebuild: true } };
    const view = viewOf({ ...VOTER, record, orders: { failover: { id: "force", member: "b" } } });
    expect(decide(view)).toMatchObject({ step: { record: { epoch: 34, timeline: 34 } } });
  });

  test.each<[string, Partial<Situation>, RegExp]>([
    ["is won with a quorum", { peers: { c: votes(90) } }, /^write: .*b won because it is as advanced as a quorum/],
    ["is won with the former primary's report", { peers: { a: votes(100, { running: false }) } }, /^write: .*former/],
    ["is left to a more advanced member", { peers: { c: votes(110) } }, /^wait: c to become the primary/],
    ["names whom it awaits", {}, /^wait: a, c to report/],
    ["needs the floor", { peers: { c: votes(90) }, record: { ...ELECTION, floor: at(200) } }, /^wait: a to report/],
    [
      "names a member with proof that does not stand",
      { peers: { c: votes(110, { stands: false }) } },
      /^wait: c to become a candidate/,
    ],
    ["waits out the fence time under Async", { record: { ...ELECTION, async: true }, forMs: 6000 }, /^wait/],
    ["then needs no proof", { record: { ...ELECTION, async: true }, forMs: 6600 }, /^write: .*asynchronous/],
  ])("%s", (_, situation, expected) => {
    expect(decides({ ...VOTER, ...situation })).toMatch(expected);
  });

  const END = 2 ** 30;
  const laggard = { ...VOTER, postgres: { ...standby(END, true), replayed: 100 } };
  const stopped = votes(END, { running: false });
  test.each<[string, Partial<Situation>, RegExp]>([
    ["leaves it to one that is not", { peers: { c: votes(END, { replayed: END }) } }, /^wait: c to become the primary/],
    ["gives the others time to report", { peers: { a: stopped } }, /^wait/],
    ["wins if no other has proof", { peers: { c: votes(END - 1, { replayed: END - 1 }) }, forMs: 800 }, /^write/],
    ["wins if the others are further behind", { peers: { a: stopped, c: votes(END, { replayed: 50 }) } }, /^write/],
    [
      "wins under Async if it has more commits",
      { peers: { a: stopped, c: votes(END - 1, { replayed: END - 1 }) }, record: { ...ELECTION, async: true } },
      /^write/,
    ],
  ])("a standby that is far behind in replay %s", (_, situation, expected) => {
    expect(decides({ ...laggard, ...situation })).toMatch(expected);
  });

  const current = votes(END - 1, { replayed: END - 1 });
  test.each([
    ["the former primary, if that recovers sooner", 100, END - 2 ** 26, "a"],
    ["the laggard, if the former primary has as much to recover", 100, 100, "b"],
    ["the laggard, if it is through before a start would be", END - 2 ** 27, END, "b"],
  ])(
    "when only a laggard has all of the former primary's WAL, the winner is %s",
    (_, replayed, recoversFrom, winner) => {
      const asLaggard = decides({
        ...VOTER,
        postgres: { ...standby(END, true), replayed },
        peers: { a: votes(END, { running: false, recoversFrom }), c: current },
      });
      const asFormer = decides({
        ...VOTER,
        self: "a",
        postgres: { state: "stopped", position: at(END), recoversFrom },
        peers: { b: votes(END, { replayed }), c: current },
      });
      const [won, lost] = winner === "a" ? [asFormer, asLaggard] : [asLaggard, asFormer];
      expect(won).toMatch(/^write/);
      expect(lost).toBe(`wait: ${winner} to become the primary`);
    },
  );

  test("among stopped members, a little less to recover does not outrank more WAL", () => {
    const postgres = { state: "stopped", position: at(100), recoversFrom: 50 } as const;
    const peers = { c: votes(110, { running: false, recoversFrom: 50 }) };
    expect(decides({ ...VOTER, postgres, peers })).toBe("wait: c to become the primary");
  });
});
