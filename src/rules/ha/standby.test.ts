import { describe, expect, test } from "vitest";
import { at, B, decides, LEADING, STOPPED, viewOf } from "../../../test/ha/situation.ts";
import { peersToHear } from "./outputs.ts";

describe("a standby", () => {
  test("opens an election only if enough others suspect the primary too", () => {
    expect(decides({ ...B, peers: { c: { suspects: true } }, forMs: 3100 })).toBe("write: a failed its health check");
    expect(decides({ ...B, peers: { c: {} }, forMs: 3100 })).toBe("wait: a to pass its health check");
  });

  test("does not build on a record that a peer knows to be old", () => {
    expect(decides({ ...B, peers: { c: { suspects: true, serial: 9 } }, forMs: 3100 })).toMatch(/^wait/);
  });

  test("rebuilds a record that was put back only once it hears everyone", () => {
    expect(decides({ ...B, api: { serial: 2 } })).toBe("write: the failover state was lost");
    expect(decides({ ...B, api: { serial: 2 }, peers: { a: LEADING } })).toBe(
      "wait: c, to rebuild the lost failover state",
    );
  });

  test("rewinds only beside a healthy primary", () => {
    const record = { timeline: 2, lineage: [{ timeline: 2, from: at(50) }] };
    const diverged = { ...B, record, stored: {}, postgres: STOPPED };
    expect(decides(diverged)).toBe("rewind: it has WAL that the primary does not");
    expect(decides({ ...diverged, peers: {} })).toMatch(/^wait: a to serve/);
  });

  test("that is new gets no vote before the primary knows of it", () => {
    const joiner = { ...B, stored: { upstream: "a", probation: { timeline: 1, until: at(50) } } };
    const told = (standbys: string[]) => decides({ ...joiner, peers: { a: { ...LEADING, standbys } } });
    expect(told(["c"])).toBe("wait: a to learn of this member");
    expect(told(["b", "c"])).toMatch(/^store: this member has caught up/);
  });

  test("that the primary does not know of still samples it, and so can be forced", () => {
    const joiner = { ...B, stored: { upstream: "a", probation: { timeline: 1 } } };
    expect(decides({ ...joiner, peers: { a: { ...LEADING, standbys: [] } } })).toMatch(/^samplePrimary/);
  });

  test("listens to a removed member for as long as the record names it", () => {
    expect(peersToHear(viewOf({ ...B, orders: { members: ["a", "b"] } }))).toEqual(["a", "c"]);
  });
});
