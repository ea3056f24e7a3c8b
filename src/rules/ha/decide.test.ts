import { describe, expect, test } from "vitest";
import type { Ballot, Heartbeat } from "../../wire/heartbeat.ts";
import type { Orders } from "../../wire/input.ts";
import type { ClusterRecord } from "../../wire/record.ts";
import type { StoredState } from "../../wire/stored.ts";
import { decide } from "./decide.ts";
import type { Decision } from "./decision.ts";
import { bestSuccessor } from "./handover.ts";
import { Observer } from "./observer.ts";
import { heartbeatOf, isProtected, peersToHear, survivesItsPlace } from "./outputs.ts";
import { isStoppingCleanly } from "./shutdown.ts";
import type { Postgres, View } from "./view.ts";

const at = (lsn: number, timeline = 1) => ({ timeline, lsn });
const SYNC = { members: ["b", "c"], required: 1 };
const ORDERS: Orders = { members: ["a", "b", "c"], instances: 3, durability: "Required", detectAfterMs: 3000 };
const RECORD: ClusterRecord = {
  format: 1,
  home: "uid",
  serial: 5,
  epoch: 1,
  lead: { kind: "primary", member: "a" },
  reason: "a founded the cluster",
  sync: SYNC,
  async: false,
  floor: at(10),
  systemId: "system",
  timeline: 1,
  lineage: [],
};
const ELECTION = { epoch: 2, serial: 6, lead: { kind: "election", former: "a", round: "r", rebuild: false } } as const;

const sender = (member: string) => ({ member, streaming: true, flushed: 100, replayed: 100 });
const PRIMARY: Postgres = {
  state: "primary",
  position: at(100),
  senders: [sender("b"), sender("c")],
  oldestWal: 0,
  checkpointed: true,
};
const standby = (lsn: number, detached: boolean): Postgres => ({
  state: "standby",
  position: at(lsn),
  replayed: lsn,
  detached,
  streaming: !detached,
});
const STOPPED: Postgres = { state: "stopped", position: at(100) };
const LEADING = { healthAgeMs: 0, leading: { oldestWal: 0, checkpointed: true } };
const votes = (lsn: number, ballot?: Partial<Ballot>) => ({
  ballot: { round: "r", position: at(lsn), stands: true, running: true, ...ballot },
});

interface Situation {
  self: string;
  postgres: Postgres;
  /** Those that are heard. */
  peers?: Record<string, Partial<Heartbeat>>;
  record?: Partial<ClusterRecord>;
  stored?: Partial<StoredState>;
  orders?: Partial<Orders>;
  /** What the API server holds, where that is not the stored record. */
  api?: Partial<ClusterRecord> | "down";
  hung?: boolean;
  forMs?: number;
}

/** The view of a member that has been in this situation for a while. */
function viewOf({ self, postgres, peers = {}, api, hung, forMs = 100, ...changes }: Situation) {
  let now = 0;
  const record = { ...RECORD, ...changes.record };
  const stored: StoredState = { format: 1, record, sync: record.sync, ...changes.stored };
  const observer = new Observer({ self, run: "run", orders: { ...ORDERS, ...changes.orders }, stored }, () => now);
  observer.route({ member: "a", version: "1" });
  while (now < forMs) {
    now += 100;
    for (const [member, said] of Object.entries(peers)) {
      const { epoch, serial } = record;
      const [clock, flags] = [
        { run: "run", at: now },
        { canVote: true, leaving: false, suspects: false },
      ];
      observer.heartbeat({ format: 1, member, clock, echo: clock, epoch, serial, ...flags, ...said });
    }
    if (!hung || now === 100) {
      observer.postgres(postgres, "system");
      observer.probed("answered");
    }
    if (api === "down") observer.apiFailed();
    else observer.recordRead({ uid: "uid", version: "1", record: { ...record, ...api } }, now);
  }
  return observer.view();
}

const decides = (situation: Situation): string => told(decide(viewOf(situation)));

function told(decision: Decision): string {
  const action = decision.kind === "step" ? decision.step : decision.kind === "task" ? decision.task : decision;
  return `${action.kind}: ${decision.reason}`;
}

const A = { self: "a", postgres: PRIMARY, peers: { b: {}, c: {} } };
const B = { self: "b", postgres: standby(100, false), stored: { upstream: "a" }, peers: { a: LEADING, c: {} } };
const VOTER = { self: "b", postgres: standby(100, true), record: ELECTION };

describe("a primary", () => {
  test("serves through an API outage while a standby confirms it", () => {
    const situation = { ...A, api: "down", forMs: 20_000 } as const;
    expect(decides(situation)).toBe("rest: it serves, and commits wait for 1 of b, c");
    expect(decides({ ...situation, peers: {} })).toMatch(/^kill: neither the API server nor its standbys/);
  });

  test("never fences if nobody could replace it", () => {
    const alone = { record: { sync: { members: [], required: 0 } }, orders: { members: ["a"], instances: 1 } };
    expect(decides({ ...A, ...alone, peers: {}, api: "down", forMs: 20_000 })).toMatch(/^rest/);
  });

  test("stops when a peer has a higher epoch", () => {
    expect(decides({ ...A, peers: { b: { epoch: 2 } } })).toBe("kill: epoch 2 has begun");
  });

  test("stops a promotion that may be under way before it stores another epoch", () => {
    expect(decides({ ...A, postgres: standby(100, true), api: ELECTION })).toBe("kill: epoch 2 has begun");
  });

  test("opens the election itself when Postgres exits, unless nobody could win it", () => {
    expect(decides({ ...A, postgres: STOPPED })).toBe("write: Postgres on a stopped");
    expect(decides({ ...A, postgres: STOPPED, peers: { b: {} }, forMs: 1000 })).toMatch(/^start/);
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

describe("a standby", () => {
  test("opens an election only if enough others suspect the primary too", () => {
    expect(decides({ ...B, peers: { c: { suspects: true } }, forMs: 3100 })).toBe("write: a showed no health");
    expect(decides({ ...B, peers: { c: {} }, forMs: 3100 })).toBe("wait: a to show health");
  });

  test("does not build on a record that a peer knows to be old", () => {
    expect(decides({ ...B, peers: { c: { suspects: true, serial: 9 } }, forMs: 3100 })).toMatch(/^wait/);
  });

  test("rebuilds a record that was put back only once it hears everyone", () => {
    expect(decides({ ...B, api: { serial: 2 } })).toBe("write: the record was lost");
    expect(decides({ ...B, api: { serial: 2 }, peers: { a: LEADING } })).toBe("wait: c, to rebuild the lost record");
  });

  test("rewinds only beside a healthy primary", () => {
    const record = { timeline: 2, lineage: [{ timeline: 2, from: at(50) }] };
    const diverged = { ...B, record, stored: {}, postgres: STOPPED };
    expect(decides(diverged)).toBe("rewind: it has WAL that the primary does not");
    expect(decides({ ...diverged, peers: {} })).toMatch(/^wait: a to serve/);
  });

  test("listens to a removed member for as long as the record names it", () => {
    expect(peersToHear(viewOf({ ...B, orders: { members: ["a", "b"] } }))).toEqual(["a", "c"]);
  });
});

describe("an election", () => {
  test("has no ballot from a member that may still receive WAL, and no position from one on probation", () => {
    expect(heartbeatOf(viewOf({ ...VOTER, postgres: standby(100, false) })).ballot).toBeUndefined();
    const { ballot } = heartbeatOf(viewOf({ ...VOTER, stored: { probation: { timeline: 1 } } }));
    expect(ballot).toMatchObject({ round: "r", position: undefined });
  });

  test.each<[string, Partial<Situation>, RegExp]>([
    ["is won with a quorum", { peers: { c: votes(90) } }, /^write: .*b won because it is as advanced as a quorum/],
    ["is won with the former primary's report", { peers: { a: votes(100, { running: false }) } }, /^write: .*former/],
    ["is left to a more advanced member", { peers: { c: votes(110) } }, /^wait: c to take the lead/],
    ["names whom it awaits", {}, /^wait: a, c to report/],
    ["needs the floor", { peers: { c: votes(90) }, record: { ...ELECTION, floor: at(200) } }, /^wait: a to report/],
    [
      "names a member with proof that does not stand",
      { peers: { c: votes(110, { stands: false }) } },
      /^wait: c to stand/,
    ],
    ["waits out the fence time under Async", { record: { ...ELECTION, async: true }, forMs: 6000 }, /^wait/],
    ["then needs no proof", { record: { ...ELECTION, async: true }, forMs: 6600 }, /^write: .*asynchronous/],
  ])("%s", (_, situation, expected) => {
    expect(decides({ ...VOTER, ...situation })).toMatch(expected);
  });
});

describe("orders", () => {
  const everyone = { fenced: ORDERS.members };

  test("a fenced primary prepares a handover, unless all are fenced", () => {
    expect(decides({ ...A, orders: { fenced: ["a"] } })).toMatch(/^checkpoint/);
    expect(decides({ ...A, orders: everyone })).toBe("checkpoint: a checkpoint now keeps the shutdown short");
  });

  test.each([
    ["switchover", "b", /^checkpoint/],
    ["restart", "a", /^checkpoint/],
  ])("a %s is not carried out by a primary that took over after it was ordered", (kind, member, obeys) => {
    const givenIn = (epoch?: number) =>
      decides({ ...A, record: { epoch: 2 }, orders: { [kind]: { id: "one", member, epoch } } });
    expect(givenIn(2)).toMatch(obeys);
    expect(givenIn(undefined)).toMatch(obeys);
    expect(givenIn(1)).toMatch(/^rest: it serves/);
  });

  test("a primary that must stop prefers the successor that was ordered, unless that would keep it waiting", () => {
    const successor = (replayed: number, epoch: number) => {
      const end = 2 ** 30;
      const senders = ["b", "c"].map((member) => ({ ...sender(member), flushed: end, replayed: end }));
      senders[1]!.replayed += replayed;
      const postgres = { ...PRIMARY, position: at(end), senders };
      const view = viewOf({ ...A, postgres, orders: { switchover: { id: "one", member: "c", epoch } } });
      return bestSuccessor(view, postgres);
    };
    expect(successor(-100, 1)).toBe("c");
    expect(successor(-100, 0)).toBe("b");
    expect(successor(-(2 ** 29), 1)).toBe("b");
  });

  test("in hibernation a standby takes the last WAL, and nobody suspects the primary", () => {
    expect(decides({ ...B, orders: everyone })).toBe("wait: the primary's last WAL");
    const stopped = { ...B, orders: everyone, postgres: STOPPED, peers: {}, forMs: 10_000 };
    expect(decides(stopped)).toBe("rest: it is fenced");
    expect(heartbeatOf(viewOf(stopped)).suspects).toBe(false);
  });

  test("a fenced member reports, but does not stand", () => {
    const { ballot } = heartbeatOf(viewOf({ ...VOTER, postgres: STOPPED, orders: { fenced: ["b"] } }));
    expect(ballot).toMatchObject({ position: at(100), stands: false });
  });

  test("a rebuild clones once, and only beside a healthy primary", () => {
    const ordered = { ...B, postgres: STOPPED, orders: { rebuild: { id: "one", member: "b" } } };
    expect(decides(ordered)).toBe("clone: it was told to rebuild");
    expect(decides({ ...ordered, peers: {} })).toBe("start: it is a standby");
    expect(decides({ ...ordered, stored: { upstream: "a", rebuilding: "one" } })).toBe("start: it is a standby");
  });

  test("a forced failover opens no election for a member with half a data directory", () => {
    const forced = { ...B, orders: { failover: { id: "one", member: "b" } } };
    expect(decides(forced)).toBe("write: a person forced a failover");
    expect(decides({ ...forced, postgres: STOPPED, stored: { repair: "clone" } })).toMatch(/^clone/);
  });
});

describe("places", () => {
  /** The nodes of a, b, c and so on. A node's letter is its zone. */
  function on(...nodes: string[]): Partial<Orders> {
    const members = nodes.map((_, index) => "abcde"[index]!);
    const known = nodes.flatMap((node, index) => (node ? [[members[index]!, { node, zone: node[0] }] as const] : []));
    return { members, instances: members.length, places: Object.fromEntries(known) };
  }
  const ONLY_C = { sync: { members: ["c"], required: 1 } };

  test.each([
    [["x1", "x2", "x3"], "rest: it serves, and commits wait for 1 of b, c"],
    [["x1", "x1", "x1"], "rest: it serves, and commits wait for 1 of b, c"],
    [["", "x1", "x2"], "rest: it serves, and commits wait for 1 of b, c"],
    [["x1", "x1", "x2"], "store: commits now wait for 1 of c"],
    [["x1", "x2", "y1"], "store: commits now wait for 1 of c"],
    [["x1", "", "x2"], "store: commits now wait for 1 of c"],
  ])("on %j: %s", (nodes, expected) => {
    expect(decides({ ...A, orders: on(...nodes) })).toBe(expected);
  });

  const FIVE = {
    self: "a",
    postgres: { ...PRIMARY, senders: ["b", "c", "d", "e"].map(sender) },
    peers: { b: {}, c: {}, d: {}, e: {} },
    record: { sync: { members: ["b", "c", "d", "e"], required: 2 } },
  };

  test.each([
    [["x1", "x2", "y1", "y2", "z1"], "rest: it serves, and commits wait for 2 of b, c, d, e"],
    [["x1", "x2", "x3", "y1", "y2"], "store: commits now wait for 2 of b, d, e"],
    [["x1", "x1", "x1", "x2", "x3"], "store: commits now wait for 2 of b, d, e"],
  ])("five on %j: %s", (nodes, expected) => {
    expect(decides({ ...FIVE, orders: on(...nodes) })).toBe(expected);
  });

  test("one standby in the primary's zone leaves the set before another joins it", () => {
    const record = { sync: { members: ["b", "d", "e"], required: 2 } };
    const peers = { ...FIVE.peers, b: { leaving: true } };
    const orders = on("x1", "x2", "x3", "y1", "y2");
    expect(decides({ ...FIVE, record, peers, orders })).toBe("store: commits now wait for 2 of d, e");
  });

  test.each(["Required", "Preferred"] as const)(
    "under %s a standby nearby stands in for a silent one",
    (durability) => {
      const situation = { ...A, record: ONLY_C, peers: { b: {} }, orders: { ...on("x1", "x1", "x2"), durability } };
      expect(decides({ ...situation, forMs: 2900 })).toBe("wait: c to stream");
      expect(decides({ ...situation, forMs: 3200 })).toBe("write: commits are about to wait for 1 of b, c");
    },
  );

  test("a winner begins with a standby elsewhere, unless that must first recover", () => {
    const firstSet = (running: boolean) => {
      const peers = { a: votes(90, { running }), c: votes(90) };
      const decision = decide(viewOf({ ...VOTER, peers, orders: on("x1", "y1", "y2") }));
      return decision.kind === "step" && decision.step.kind === "write" && decision.step.record.sync.members;
    };
    expect(firstSet(true)).toEqual(["a"]);
    expect(firstSet(false)).toEqual(["a", "c"]);
  });

  test("a primary survives its place only once the record keeps every commit from staying there", () => {
    expect(survivesItsPlace(viewOf({ ...A, orders: on("x1", "x1", "x1") }))).toBe(false);
    expect(survivesItsPlace(viewOf({ ...A, orders: on("x1", "x1", "x2") }))).toBe(false);
    expect(survivesItsPlace(viewOf({ ...A, orders: on("x1", "x1", "x2"), record: ONLY_C }))).toBe(true);
    expect(survivesItsPlace(viewOf(A))).toBeUndefined();
  });
});

describe("a planned stop", () => {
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
    expect(later(situation, 3_600_000, 1000, { task: "checkpoint" })).toMatch(/^rest: it serves/);
    expect(later(situation, 3_600_000, 61_000, { task: "checkpoint" })).toMatch(/^shutDown/);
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
    const handover = { lead: { kind: "handover", member: "a", to: "b" } } as const;
    expect(after({ ...slow, record: handover }, { leavingSince: 0 })).toMatch(/^kill/);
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
});
