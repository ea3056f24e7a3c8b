import { describe, expect, test } from "vitest";
import { LEADER, relaying, site, STANDS_BY, THEIRS, WRITER } from "../../../test/ha/sites.ts";
import {
  A,
  at,
  decides,
  ELECTION,
  standby,
  STOPPED,
  told,
  viewOf,
  type Situation,
} from "../../../test/ha/situation.ts";
import { decide } from "./decide.ts";
import { ownBallot } from "./election.ts";
import { unsatisfiable } from "./sync-set.ts";
import { admitsClients, wantsRead } from "./outputs.ts";
import { succeeds } from "./record.ts";
import type { Postgres } from "./view.ts";
import { noticeOf } from "./sites.ts";
import { NEVER_SEEN } from "./source.ts";

const [FOLLOWS, UNFOLLOWS] = [{ source: { follows: true } }, { source: { follows: false } }];
const OURS = { term: 0, holder: "uid" };

describe("a primary that is given follow", () => {
  const asking = site({ token: OURS, asks: "uid" }, { writable: false });
  const GIVEN = { ...A, orders: FOLLOWS, source: asking };
  const promoted = site({ token: { term: 32, holder: "other" } }, { position: at(90, 33), history: [at(80)] });

  test("prepares to hand over when the other site asks", () => {
    expect(decides(GIVEN)).toMatch(/^checkpoint: a checkpoint now keeps the shutdown short/);
  });

  test.each<[string, Partial<Situation>]>([
    ["nobody answers", { source: undefined }],
    ["the other site does not ask", { source: site({ token: OURS }, { writable: false }) }],
    ["it asks a third site", { source: site({ token: OURS, asks: "third" }, { writable: false }) }],
    ["it is another database system", { source: { ...asking, systemId: "another" } }],
    ["it is far behind", { postgres: { ...A.postgres, position: at(2 ** 30) } as never, forMs: 100 }],
    ["it has lost follow again", { orders: UNFOLLOWS }],
    ["the other is a writer that Howdah does not run", { source: { ...WRITER, position: at(90, 7) } }],
    [
      "the other is the writer that it replaced",
      { record: { site: { id: "uid", token: { term: 32, holder: "uid" } } }, source: site() },
    ],
  ])("goes on serving if %s", (_, change) => {
    expect(decides({ ...GIVEN, ...change })).toMatch(/^(rest: this member is the primary|wait: b, c to stream)/);
  });

  test.each([A.postgres, STOPPED])("yields at once to a site that was promoted in its place", (postgres) => {
    const demotion = { token: { term: 32, holder: "other" }, planned: false };
    expect(decide(viewOf({ ...GIVEN, postgres, source: promoted }))).toMatchObject({
      step: { record: { lead: { demotion } } },
    });
  });

  test("shows the token only once its WAL has ended", () => {
    const token = { term: 1, holder: "other" };
    const record = { lead: { kind: "handover", member: "a", to: "a", demotion: { token, planned: true } } } as const;
    expect(noticeOf(viewOf({ ...GIVEN, record }))?.token).toEqual(OURS);
    expect(decide(viewOf({ ...GIVEN, record, postgres: STOPPED }))).toMatchObject({
      step: {
        record: { format: 2, standby: { since: 2 }, floor: at(100), site: { token: { ...token, end: at(100) } } },
      },
    });
  });
});

describe("a standby cluster that loses follow", () => {
  const ASKS = { ...LEADER, orders: UNFOLLOWS, forMs: 4000 };
  const OF_A_SITE = { ...ASKS, record: { ...STANDS_BY, site: { id: "uid", token: THEIRS } }, source: site() };
  const passed = (lsn: number) => site({ token: { term: 1, holder: "uid", end: at(lsn) } }, { writable: false });

  test("asks a site for the token, however quiet that is, and though it has shut down", () => {
    expect(noticeOf(viewOf(OF_A_SITE))?.asks).toBe("other");
    expect(decides(OF_A_SITE)).toBe("wait: the source to switch over");
    const postgres = relaying({ streaming: false }, { endsWithShutdown: true });
    expect(decides({ ...OF_A_SITE, postgres, source: undefined })).toMatch(/^wait: the source to answer/);
  });

  test.each<[string, Partial<Situation>]>([
    ["no standby could confirm a commit", { postgres: relaying({}, { senders: [] }) }],
    ["its image cannot run the data", { inspection: { fit: false } }],
    ["it could not record a promotion", { api: "down" }],
  ])("does not ask while %s", (_, change) => {
    expect(noticeOf(viewOf({ ...OF_A_SITE, ...change }))?.asks).toBeUndefined();
  });

  test("is promoted with the token once it has the last WAL, onto the next timeline", () => {
    expect(decides({ ...OF_A_SITE, source: passed(101) })).toBe("write: the write token is in term 1");
    expect(decide(viewOf({ ...OF_A_SITE, source: passed(100) }))).toMatchObject({
      step: {
        record: { standby: undefined, unprepared: "online", timeline: 2, floor: at(100), sync: { required: 1 } },
      },
    });
  });

  test("goes on admitting clients while it is promoted with the token", () => {
    const promoting = { ...A, postgres: standby(100, true) };
    expect(admitsClients(viewOf(promoting))).toBe(false);
    expect(admitsClients(viewOf({ ...promoting, record: { unprepared: "online" } }))).toBe(true);
  });

  test("is not promoted from a later timeline than it claimed", () => {
    const record = { timeline: 2, lineage: [{ timeline: 2, from: at(100) }] };
    const postgres = { ...standby(120, true), position: at(120, 33) } as Postgres;
    expect(decides({ ...A, record, postgres })).toBe("write: a is past the timeline that it claimed");
  });

  test("is promoted from a source with no token once that has been quiet", () => {
    expect(decide(viewOf(ASKS))).toMatchObject({ step: { record: { unprepared: "offline", timeline: 33 } } });
    const postgres = relaying({ streaming: false }, { endsWithShutdown: true });
    expect(decides({ ...ASKS, postgres, source: undefined })).toMatch(/^write: a was promoted/);
  });

  test.each<[string, Partial<Situation>]>([
    ["has only just committed", { forMs: 2000 }],
    ["has more WAL", { source: { ...WRITER, position: at(101) } }],
    ["is silent, with no shutdown checkpoint here", { source: undefined, postgres: relaying({ streaming: false }) }],
    ["has committed since the copy was searched", { inspection: { fit: true, searchedAfter: "earlier" } }],
  ])("is not, while that source %s", (_, change) => {
    expect(decides({ ...ASKS, ...change })).toMatch(/^wait: the source to/);
  });
});

describe("a forced promotion", () => {
  const FORCED = { ...LEADER, source: undefined, orders: { ...FOLLOWS, promote: { id: "x", since: 1 } }, forMs: 2000 };

  test("leaves room for the old site's timelines and terms", () => {
    expect(decide(viewOf(FORCED))).toMatchObject({
      step: { record: { timeline: 33, site: { token: { term: 32 }, seized: true } } },
    });
  });

  test("takes another timeline than the other site's would, whichever of them has heard that the token was passed", () => {
    const timelineOf = (id: string, term: number, holder: string) => {
      const record = { ...FORCED.record, site: { id, token: { term, holder } } };
      return (decide(viewOf({ ...FORCED, record })) as { step: { record: { timeline: number } } }).step.record.timeline;
    };
    const seized = decide(
      viewOf({ ...FORCED, record: { ...FORCED.record, site: { id: "new", token: { term: 0, holder: "old" } } } }),
    );
    expect(seized).toMatchObject({ step: { record: { site: { token: { term: 33 } } } } });
    expect(timelineOf("old", 33, "new")).toBe(65);
    expect([timelineOf("new", 0, "old"), timelineOf("new", 1, "new"), timelineOf("old", 1, "new")]).toEqual([
      33, 33, 65,
    ]);
  });

  test("goes to a member with more WAL, and waits for one that starts", () => {
    expect(decides({ ...FORCED, peers: { b: { holds: at(101) } } })).toBe("write: b has more WAL than a");
    expect(decides({ ...FORCED, peers: { b: {} } })).toBe("wait: b, which may have more WAL");
  });

  test("starts no Postgres while its offline part runs, whatever the record says", () => {
    expect(told(decide({ ...viewOf({ ...A, postgres: STOPPED }), task: "prepare" }))).toBe(
      "wait: the promotion to finish",
    );
  });

  test("is void if it was ordered for an earlier time as a standby cluster", () => {
    expect(decides({ ...FORCED, record: { ...STANDS_BY, standby: { since: 9 } } })).toMatch(/^rest/);
  });
});

describe("the leader of a standby cluster", () => {
  const movedOn = { ...WRITER, position: at(200, 2), history: [at(80)] };
  const stopped = { ...LEADER, postgres: { ...STOPPED, oldestWal: 0 }, source: movedOn };

  test("is rewound when the source has left its WAL behind, and keeps what it drops", () => {
    expect(decide(viewOf(stopped))).toMatchObject({ task: { kind: "rewind", drops: { from: at(80), to: at(100) } } });
  });

  test.each<[string, Partial<Situation>, RegExp]>([
    ["was restored", { source: { ...movedOn, restored: true } }, /was restored.*a new copy is needed/],
    [
      "lacks WAL that cannot be kept",
      { source: movedOn, postgres: relaying({}, { oldestWal: 90 }) },
      /that WAL is gone/,
    ],
    ["was upgraded", { source: { ...WRITER, systemId: "another" } }, /major upgrade, so a new copy is needed/],
  ])("touches nothing, and asks for a person, if the source %s", (_, change, words) => {
    expect(decides({ ...LEADER, ...change })).toMatch(words);
  });

  describe("on a timeline whose number the source has used again, after a second restore", () => {
    const twin = { position: at(200, 2), history: [at(50)], writable: false };
    const record = {
      ...STANDS_BY,
      timeline: 2,
      lineage: [{ timeline: 2, from: at(80) }],
      site: { id: "uid", token: THEIRS },
    };
    const postgres = relaying({ position: at(150, 2), replayed: 150, streaming: false }, { history: [at(80)] });
    const peers = { b: {}, c: {} };

    const detached = { ...LEADER, peers, record, postgres, stored: {}, source: site({}, twin) };

    test.each([twin, { position: at(300, 3), history: [at(50), at(200, 2)], restored: true }])(
      "detaches, so that Postgres receives none of that WAL",
      (source) => {
        expect(decide(viewOf({ ...detached, stored: LEADER.stored, source: site({}, source) }))).toMatchObject({
          step: { change: { upstream: undefined } },
          reason: "the source has another timeline 2",
        });
      },
    );

    test("attaches again only to its own history, or with a new copy", () => {
      const attaches = "store: this member follows the source";
      const view = viewOf(detached);
      expect(told(decide({ ...view, source: { ...view.source, seen: undefined } }))).toMatch(/^rest/);
      expect(told(decide({ ...view, source: NEVER_SEEN }))).toMatch(/^rest/);
      expect(decides({ ...detached, source: site({}, { ...twin, history: [at(80)] }) })).toBe(attaches);
      expect(decides({ ...detached, postgres: STOPPED, stored: { probation: { timeline: 2 } } })).toBe(attaches);
    });

    test("is neither restarted nor cloned", () => {
      const situation = { ...detached, forMs: 60_000 };
      expect(decides(situation)).toMatch(/^wait: manual action: the source has another history from 0\/32/);
    });

    test("neither asks for the token nor uses it", () => {
      const situation = { ...detached, orders: UNFOLLOWS };
      expect(noticeOf(viewOf({ ...situation, source: site({}, twin) }))?.asks).toBeUndefined();
      const token = { term: 1, holder: "uid", end: at(120, 2) };
      const passed = { ...situation, record: { ...record, site: { id: "uid", token } }, source: site({ token }, twin) };
      expect(decides(passed)).toMatch(/^wait/);
    });
  });

  test("with WAL that cannot be read is cloned only if the source cannot have left any behind", () => {
    const unreadable = { ...LEADER, peers: {}, postgres: { state: "stopped" } } as const;
    expect(decides(unreadable)).toBe("clone: its WAL cannot be read");
    expect(decides({ ...unreadable, source: movedOn })).toMatch(/^wait: manual action: its WAL cannot be read/);
  });

  test("is not rewound to a site that has been replaced", () => {
    const record = { ...STANDS_BY, site: { id: "uid", token: { term: 32, holder: "third" } } };
    expect(decides({ ...stopped, record, source: site({}, movedOn) })).toMatch(/^start/);
  });

  test("does not stand again while its postmaster hangs", () => {
    const deposed = {
      ...LEADER,
      record: { ...STANDS_BY, ...ELECTION },
      stored: {},
      postgres: standby(100, true),
      forMs: 3500,
    };
    expect([false, true].map((hung) => ownBallot(viewOf({ ...deposed, hung }))?.stands)).toEqual([true, false]);
  });

  test("stops a Postgres that was promoted by hand", () => {
    expect(decides({ ...LEADER, postgres: A.postgres })).toBe("kill: this cluster is now a standby cluster");
  });
});

test("a record that has forgotten a promotion or a demotion succeeds no other, whatever its numbers", () => {
  const writer = viewOf(A).stored.record!;
  const demoted = { ...writer, ...STANDS_BY, site: { id: "uid", token: { term: 1, holder: "other" } } };
  const promoted = { ...demoted, standby: undefined };
  const later = { serial: 99, epoch: 99 };
  expect(succeeds({ ...demoted, ...later }, writer)).toBe(true);
  expect(succeeds({ ...writer, ...later }, demoted)).toBe(false);
  expect(succeeds({ ...demoted, ...later }, promoted)).toBe(false);
});

test("the lone leader of a standby cluster leaves the API server in peace", () => {
  const orders = { ...LEADER.orders, members: ["a"], instances: 1 };
  const view = viewOf({ ...LEADER, peers: {}, orders, stored: { ...LEADER.stored, sync: unsatisfiable("a") } });
  expect(wantsRead({ ...view, now: view.now + 5000 })).toBe(false);
});
