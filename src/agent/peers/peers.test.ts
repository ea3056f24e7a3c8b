import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { provide } from "../../../test/planner/provide.ts";
import { World } from "../../../test/planner/world.ts";
import type { TlsInput } from "../../wire/input.ts";
import { tlsOptionsOf } from "../../drivers/system/dialler.ts";
import { subscribeToPeers } from "./subscriptions.ts";

const beat = (member: string) =>
  `${JSON.stringify({ format: 1, member, clock: { run: "a", at: 1 }, epoch: 1, serial: 1, canVote: true, leaving: false, suspects: false })}\n`;

/** Who an agent hears from a peer that shows `shown` and says `text`, by the time that it has dialled twice. */
async function heardFrom(own: TlsInput, shown: TlsInput, text: string) {
  const server = createServer(tlsOptionsOf(shown), (socket) => socket.on("error", () => undefined).end(text));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const heard = new Set<string>();
  const subscriptions = subscribeToPeers((server.address() as AddressInfo).port, own, ({ member }) =>
    heard.add(member),
  );
  onTestFinished(() => void (subscriptions.keep([]), server.close()));
  subscriptions.keep(["127.0.0.1"]);
  await once(server, "connection");
  await once(server, "connection");
  return [...heard];
}

const credentials = () => provide(new World({ pooler: {} }), 2);

test("an agent hears only a member of its own cluster: not another's, and not its own pooler", async () => {
  const [{ tls, poolerTls }, other] = [await credentials(), await credentials()];
  expect(await heardFrom(tls, tls, beat("shop-2"))).toEqual(["shop-2"]);
  expect(await heardFrom(tls, other.tls, beat("shop-2"))).toEqual([]);
  expect(await heardFrom(tls, poolerTls!, beat("shop-2"))).toEqual([]);
});

test("a malformed heartbeat is passed over, and an oversized one ends the connection", async () => {
  const { tls } = await credentials();
  const text = `{\nnull\n{"format":1}\n${beat("shop-2")}${beat("x".repeat(70_000))}${beat("shop-3")}`;
  expect(await heardFrom(tls, tls, text)).toEqual(["shop-2"]);
});
