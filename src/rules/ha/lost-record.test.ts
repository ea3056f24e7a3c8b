import { describe, expect, test } from "vitest";
import { at, ELECTION, STOPPED, told, viewOf, type Situation } from "../../../test/ha/situation.ts";
import { decide } from "./decide.ts";

describe("a member with data, when the first record was lost before it stored that", () => {
  const orders = { failover: { id: "force", member: "a" } };
  const decision = (situation?: Partial<Situation>) => {
    const view = viewOf({ self: "a", postgres: STOPPED, stored: { record: undefined }, ...situation });
    return decide({ ...view, api: { ...view.api, object: { uid: "new", version: "1" } } });
  };

  test("names the way out", () => {
    const remedy = "if no other member has data, `howdah failover --to a --accept-data-loss` promotes this one";
    expect(decision()).toMatchObject({ kind: "wait", outlook: { remedy } });
  });

  test("opens an election when it is forced, with room for what others may have seen", () => {
    const lead = { kind: "election", former: "a", rebuild: true };
    expect(decision({ orders })).toMatchObject({
      step: { record: { home: "new", lead, epoch: 34, timeline: 33, floor: at(100), systemId: "system" } },
    });
  });

  test("leaves that to a peer that has a record, and does not do it with half its data", () => {
    const waits = "wait: a member with data to rebuild the lost failover state";
    expect(told(decision({ orders, peers: { b: {} } }))).toBe(waits);
    expect(told(decision({ orders, stored: { record: undefined, repair: "initdb" } }))).toBe(waits);
  });
});

describe("a member whose record was put back, when the peer that told of a later one has fallen silent", () => {
  const decision = (situation?: Partial<Situation>) => {
    const peers = { b: { epoch: 3, serial: 9 }, c: {} };
    const view = viewOf({ self: "a", postgres: STOPPED, peers, forMs: 4000, ...situation });
    const silent = { ...view.peers.get("b")!, heardAt: 100 };
    return decide({ ...view, peers: new Map(view.peers).set("b", silent) });
  };

  test("builds nothing on it, and names who is missing", () => {
    const waits = "wait: b, to rebuild the lost failover state";
    expect(told(decision())).toBe(waits);
    expect(told(decision({ record: { ...ELECTION, lead: { ...ELECTION.lead, rebuild: true } } }))).toBe(waits);
  });

  test("rebuilds it above that peer's when it is forced", () => {
    expect(decision({ orders: { failover: { id: "force", member: "a" } } })).toMatchObject({
      step: { record: { lead: { kind: "election", rebuild: true }, epoch: 34, serial: 4102 } },
    });
  });
});
