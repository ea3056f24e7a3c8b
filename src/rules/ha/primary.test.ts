import { describe, expect, test } from "vitest";
import { A, at, decides, ELECTION, standby, STOPPED, told, viewOf } from "../../../test/ha/situation.ts";
import { decide } from "./decide.ts";
import { isProtected } from "./outputs.ts";

describe("a primary", () => {
  test("serves through an API outage while a standby confirms it", () => {
    const situation = { ...A, api: "down", forMs: 20_000 } as const;
    expect(decides(situation)).toBe("rest: this member is the primary, and commits wait for 1 of b, c");
    expect(decides({ ...situation, peers: {} })).toMatch(/^kill: neither the API server nor the standbys/);
  });

  test("never fences if nobody could replace it", () => {
    const alone = { record: { sync: { members: [], required: 0 } }, orders: { members: ["a"], instances: 1 } };
    expect(decides({ ...A, ...alone, peers: {}, api: "down", forMs: 20_000 })).toMatch(/^rest/);
  });

  test("fences while its last synchronous standby, though removed, could still replace it", () => {
    const orders = { members: ["a"], instances: 1, durability: "Async" as const };
    expect(decides({ ...A, orders, peers: {}, api: "down", forMs: 20_000 })).toMatch(/^kill: neither/);
  });

  test("stops when a peer has a higher epoch", () => {
    expect(decides({ ...A, peers: { b: { epoch: 2 } } })).toBe("kill: epoch 2 has begun");
  });

  test("does not start only to be stopped by a peer's higher epoch", () => {
    const behind = { ...A, postgres: STOPPED, peers: { b: { epoch: 2, serial: 6 } }, forMs: 1000 };
    expect(decides(behind)).toBe("wait: the failover state of epoch 2, which has begun without this member");
  });

  test("stops a promotion that may be under way before it stores another epoch", () => {
    expect(decides({ ...A, postgres: standby(100, true), api: ELECTION })).toBe("kill: epoch 2 has begun");
  });

  test("opens the election itself when Postgres exits, unless nobody could win it", () => {
    expect(decides({ ...A, postgres: STOPPED })).toBe("write: Postgres on a stopped");
    const crashed = { state: "stopping", crashed: true } as const;
    expect(decides({ ...A, postgres: crashed })).toBe("write: Postgres on a stopped");
    expect(decides({ ...A, postgres: crashed, peers: {} })).toMatch(/^wait/);
    expect(decides({ ...A, postgres: { state: "stopping" } })).toMatch(/^wait/);
    expect(decides({ ...A, postgres: STOPPED, peers: { b: {} }, forMs: 1000 })).toMatch(/^start/);
  });

  test("does not recover beside its standbys just because the API server has yet to answer", () => {
    const view = viewOf({ ...A, postgres: STOPPED, forMs: 1000 });
    const api = { readAt: -Infinity, failedAt: -Infinity, inDoubt: true };
    expect(told(decide({ ...view, api }))).toBe("wait: the API server, to let a standby take over");
    expect(decides({ ...A, postgres: STOPPED, api: "down", forMs: 1000 })).toMatch(/^start/);
  });

  test("is not confirmed by a record that names another winner of its epoch", () => {
    const situation = { ...A, peers: {}, forMs: 6000 };
    expect(decides({ ...situation, api: { lead: { kind: "primary", member: "b" } } })).toMatch(/^kill: neither/);
    expect(decides({ ...situation, api: { serial: 4, lead: ELECTION.lead } })).toMatch(/^wait/);
  });

  test("does not start after a win only to be fenced", () => {
    const record = { timeline: 2, lineage: [{ timeline: 2, from: at(100) }] };
    const winner = { ...A, record, postgres: STOPPED, peers: {}, forMs: 6000 };
    expect(decides(winner)).toMatch(/^start/);
    expect(decides({ ...winner, api: "down" })).toMatch(/^wait: the API server or the standbys to confirm/);
  });

  test("listens for a successor before it stops, if its agent has just begun", () => {
    const fenced = { ...A, orders: { fenced: ["a"] }, peers: {} };
    expect(decides(fenced)).toBe("wait: a heartbeat from the other members");
    expect(decides({ ...fenced, forMs: 1000 })).toBe("checkpoint: a checkpoint now keeps the shutdown short");
  });

  test("writes the record before it weakens the set, even if the record looks right", () => {
    const stored = { sync: { members: ["b"], required: 1 } };
    expect(decides({ ...A, stored })).toBe("write: commits are about to wait for 1 of b, c");
  });

  test("drops a standby that has lost its data at once, and confirms that before recording it", () => {
    const peers = { b: {}, c: { canVote: false } };
    expect(decides({ ...A, peers })).toBe("store: commits now wait for 1 of b");
    expect(decides({ ...A, peers, stored: { sync: { members: ["b"], required: 1 } } })).toMatch(/^confirmSync/);
  });

  test("does not blame its standbys for its own hang", () => {
    expect(decides({ ...A, orders: { durability: "Preferred" }, hung: true, forMs: 4000 })).toMatch(/^wait/);
  });

  test("is protected only while a quorum of the set could vote", () => {
    expect(isProtected(viewOf(A))).toBe(true);
    expect(isProtected(viewOf({ ...A, peers: { b: {} } }))).toBe(false);
  });
});
