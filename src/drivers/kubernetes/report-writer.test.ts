import { expect, test } from "vitest";
import { ManualClock } from "../../../test/support/manual-clock.ts";
import type { ConfigMap } from "../../api/resources.ts";
import type { KubeClient } from "./client.ts";
import { ReportWriter } from "./report-writer.ts";

function writerWith({ settleMs = 0, watched = false }) {
  const clock = new ManualClock();
  const server = { isAway: false, held: undefined as ConfigMap | undefined, writes: [] as string[] };
  const patch = (_: unknown, __: unknown, { data }: ConfigMap) => {
    if (server.isAway) return Promise.reject(new Error("it is away"));
    server.writes.push(`${data?.pod} at ${clock.now}`);
    return Promise.resolve({ metadata: { name: "reports" }, data });
  };
  const watch = watched ? { get: () => server.held, offer: (next: ConfigMap) => (server.held = next) } : undefined;
  const options = { ref: { name: "reports" }, key: "pod", settleMs, watch, clock };
  return { clock, server, writer: new ReportWriter({ patch: patch as KubeClient["patch"] }, options) };
}

test("the first report is written at once, and of those that follow quickly only the last", async () => {
  const { clock, server, writer } = writerWith({ settleMs: 600 });
  writer.publish([1]);
  await clock.pass(1000);
  for (const report of [[1], [2], [3]]) writer.publish(report);
  await clock.pass(5000);
  expect(server.writes).toEqual(["[1] at 0", "[3] at 1600"]);
});

test("a report that is awaited waits neither to settle nor for the pause after a write", async () => {
  const { clock, server, writer } = writerWith({ settleMs: 600 });
  writer.publish([1]);
  await clock.pass(100);
  writer.publish([2], true);
  await clock.pass(5000);
  expect(server.writes).toEqual(["[1] at 0", "[2] at 100"]);
});

test("the newest report is written once the API server is back", async () => {
  const { clock, server, writer } = writerWith({});
  server.isAway = true;
  writer.publish([1]);
  await clock.pass(3000);
  writer.publish([2]);
  server.isAway = false;
  await clock.pass(60_000);
  expect(server.writes).toEqual(["[2] at 4000"]);
});

test("an unchanged report is written again only if the ConfigMap has lost it", async () => {
  const { clock, server, writer } = writerWith({ watched: true });
  for (const isLost of [false, false, true]) {
    if (isLost) server.held = undefined;
    writer.publish([1]);
    await clock.pass(1000);
  }
  expect(server.writes).toEqual(["[1] at 0", "[1] at 2000"]);
});
