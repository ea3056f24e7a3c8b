import { pino } from "pino";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { KubeClient } from "../drivers/kubernetes/client.ts";
import { ApiError, NoAnswer } from "../drivers/kubernetes/errors.ts";
import type { Lease } from "../api/resources.ts";
import { Leadership, type Clock } from "./leadership.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const clock: Clock = {
  now: () => Date.now(),
  pause: (ms, signal) =>
    new Promise((resolve) => {
      setTimeout(resolve, ms);
      signal.onabort = () => resolve();
    }),
};

/** Operators around one Lease, which is changed by compare-and-swap. */
class Election {
  lease?: Lease;
  readonly cutOff = new Set<string>();
  readonly #operators = new Map<string, Leadership>();

  /** Runs one as the operator's program does, and answers with the way to end it. */
  start(name: string) {
    const ref = { name: "howdah-operator" };
    const leadership = new Leadership(this.#clientOf(name), ref, name, pino({ enabled: false }), clock);
    const ending = new AbortController();
    this.#operators.set(name, leadership);
    void (async () => {
      while (await leadership.acquire(ending.signal)) await leadership.hold(ending.signal);
      await leadership.release();
    })();
    return () => ending.abort();
  }

  /** Who may write once that time has passed. At no moment meanwhile may two. */
  async leadersAfter(seconds: number) {
    const leaders = () => [...this.#operators].filter(([, { isHeld }]) => isHeld).map(([name]) => name);
    for (let tenth = 0; tenth < seconds * 10; tenth++) {
      await vi.advanceTimersByTimeAsync(100);
      expect(leaders().length).toBeLessThan(2);
    }
    return leaders();
  }

  #clientOf(name: string) {
    const reach = async () => {
      await new Promise((resolve) => setTimeout(resolve, 10));
      if (this.cutOff.has(name)) throw new NoAnswer("no answer");
    };
    const write = async (_: unknown, { metadata, spec }: Lease) => {
      await reach();
      if (metadata.resourceVersion !== this.lease?.metadata.resourceVersion) throw new ApiError(409, "conflict");
      const resourceVersion = String(Number(metadata.resourceVersion ?? 0) + 1);
      this.lease = { metadata: { ...metadata, resourceVersion }, spec };
    };
    return { get: () => reach().then(() => this.lease), create: write, replace: write } as unknown as KubeClient;
  }
}

async function ledByA() {
  const election = new Election();
  const stopA = election.start("a");
  election.start("b");
  expect(await election.leadersAfter(1)).toEqual(["a"]);
  return { election, stopA };
}

test("of two that start together one leads, for as long as it renews", async () => {
  const { election } = await ledByA();
  expect(await election.leadersAfter(120)).toEqual(["a"]);
  expect(election.lease?.spec).toMatchObject({ holderIdentity: "a", leaseTransitions: 0 });
});

test("a leader that is cut off stops before another takes over, and stands by once it is back", async () => {
  const { election } = await ledByA();
  election.cutOff.add("a");
  expect(await election.leadersAfter(10)).toEqual([]);
  expect(await election.leadersAfter(3)).toEqual([]);
  expect(await election.leadersAfter(4)).toEqual(["b"]);
  election.cutOff.clear();
  expect(await election.leadersAfter(60)).toEqual(["b"]);
  expect(election.lease?.spec).toMatchObject({ holderIdentity: "b", leaseTransitions: 1 });
});

test("of two that find the lease run out, one takes it", async () => {
  const election = new Election();
  election.lease = { metadata: { name: "howdah-operator", resourceVersion: "1" }, spec: { holderIdentity: "gone" } };
  for (const name of ["a", "b"]) election.start(name);
  expect(await election.leadersAfter(17)).toHaveLength(1);
});

test("a short outage of the API server changes nothing", async () => {
  const { election } = await ledByA();
  election.cutOff.add("a").add("b");
  expect(await election.leadersAfter(6)).toEqual(["a"]);
  election.cutOff.clear();
  expect(await election.leadersAfter(30)).toEqual(["a"]);
});

test("a lease that is deleted stays with its holder", async () => {
  const { election } = await ledByA();
  expect(await election.leadersAfter(2.5)).toEqual(["a"]);
  election.lease = undefined;
  expect(await election.leadersAfter(30)).toEqual(["a"]);
});

test("a leader that is ended hands over at once", async () => {
  const { election, stopA } = await ledByA();
  stopA();
  expect(await election.leadersAfter(1.5)).toEqual(["b"]);
});

test.each(["2000", "2999"])("a lease that another clock dated %s is given its time, and no more", async (year) => {
  const election = new Election();
  const spec = { holderIdentity: "gone", leaseDurationSeconds: 15, renewTime: `${year}-01-01T00:00:00.000000Z` };
  election.lease = { metadata: { name: "howdah-operator", resourceVersion: "1" }, spec };
  election.start("a");
  expect(await election.leadersAfter(15)).toEqual([]);
  expect(await election.leadersAfter(2)).toEqual(["a"]);
});
