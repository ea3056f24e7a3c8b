import { describe, expect, test } from "vitest";
import { A, B, decides, ELECTION, LEADING, ORDERS, standby, STOPPED, viewOf } from "../../../test/ha/situation.ts";
import type { Heartbeat } from "../../wire/heartbeat.ts";
import { Observer } from "./observer.ts";
import { heartbeatOf } from "./outputs.ts";
import { patience } from "./suspicion.ts";
import { AGENT_RESTART_MS, COLD_START_MS } from "./timing.ts";

describe("at a cold start", () => {
  const COLD = { ...B, postgres: { ...standby(100, false), streaming: false }, cold: true };
  const impatient = { cold: true, suspects: true };

  test("a standby gives the primary time to appear, but not for ever", () => {
    const peers = { c: impatient };
    expect(decides({ ...COLD, peers, forMs: COLD_START_MS - 100 })).toBe("wait: a to start too");
    expect(decides({ ...COLD, peers, forMs: COLD_START_MS + 100 })).toBe("write: a failed its health check");
  });

  test("a standby waits no longer than ever once it has streamed from the primary", () => {
    expect(decides({ ...B, cold: true, peers: { c: impatient }, forMs: 3200 })).toBe(
      "write: a failed its health check",
    );
  });

  test("a standby waits no longer than ever beside one that saw the primary fail", () => {
    expect(decides({ ...COLD, peers: { c: { suspects: true } }, forMs: 3100 })).toBe(
      "write: a failed its health check",
    );
  });

  test("a standby waits no longer than ever for a primary that was in health before", () => {
    expect(decides({ ...COLD, peers: { a: {}, c: impatient }, forMs: 3100 })).toBe("write: a failed its health check");
  });

  test("a member is cold until it sees a primary in health, and never if its Postgres ran before it", () => {
    expect(heartbeatOf(viewOf({ ...COLD, peers: { a: { cold: true } } })).cold).toBe(true);
    expect(heartbeatOf(viewOf({ ...COLD, peers: { a: LEADING } })).cold).toBeUndefined();
    expect(heartbeatOf(viewOf({ ...B, peers: {} })).cold).toBeUndefined();
  });

  test("the primary starts in place, unless a standby has been running", () => {
    const stopped = { ...A, postgres: STOPPED, cold: true };
    expect(decides({ ...stopped, peers: { b: { cold: true }, c: { cold: true } } })).toMatch(/^start/);
    expect(decides({ ...stopped, peers: { b: { cold: true }, c: {} } })).toBe("write: Postgres on a stopped");
  });
});

describe("the wait for a silent primary", () => {
  /** As b, after so many elections a second apart. The deposed primary a is then heard in the run `heardAs`. */
  function patienceAfter(elections: number, { opener = "c", heardAs = "first", laterMs = 0 }) {
    let now = 0;
    const { stored } = viewOf(B);
    const observer = new Observer({ self: "b", run: "run", orders: ORDERS, stored }, () => now);
    const hear = (run: string) =>
      observer.heartbeat({ ...heartbeatOf(viewOf(A)), clock: { run, at: (now += 500) } } satisfies Heartbeat);
    for (let epoch = 2; epoch < 2 + elections; epoch++) {
      hear(heardAs === "first" ? heardAs : `${heardAs}${epoch}`);
      const lead = { ...ELECTION.lead, round: `${opener}/run/${now}` };
      observer.stored({ ...stored, record: { ...stored.record!, epoch, lead } });
    }
    hear(heardAs);
    now += laterMs;
    return patience(observer.view());
  }

  test("is longer while its agent restarts beside its Postgres, until its node falls silent", () => {
    let now = 0;
    const observer = new Observer({ self: "b", run: "run", orders: ORDERS, stored: viewOf(B).stored }, () => now);
    observer.heartbeat(heartbeatOf(viewOf(A)));
    now += 5000;
    observer.knocked("a", now, "accepted");
    expect(patience(observer.view())).toBe(AGENT_RESTART_MS);
    // A new agent's first heartbeats show no health yet.
    observer.heartbeat({ ...heartbeatOf(viewOf(A)), clock: { run: "next", at: 0 } });
    expect(patience(observer.view())).toBe(AGENT_RESTART_MS);
    now += ORDERS.detectAfterMs;
    expect(patience(observer.view())).toBe(ORDERS.detectAfterMs);
  });

  test("doubles from the third false alarm within a minute, to eight times at most", () => {
    expect([2, 3, 4, 5, 6].map((count) => patienceAfter(count, {}))).toEqual([3000, 6000, 12_000, 24_000, 24_000]);
    expect(patienceAfter(5, { laterMs: 60_000 })).toBe(3000);
  });

  test("stays as it is after primaries that died, or that stepped down", () => {
    expect(patienceAfter(5, { heardAs: "another" })).toBe(3000);
    expect(patienceAfter(5, { opener: "a" })).toBe(3000);
  });
});
