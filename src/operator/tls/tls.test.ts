import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { keyOf, provide, supply } from "../../../test/planner/provide.ts";
import { World } from "../../../test/planner/world.ts";
import { secretData } from "../../api/secret-data.ts";
import { named } from "../../rules/plan/snapshot.ts";
import { currentAuthority, newCertificate } from "./certificates.ts";
import { certificatesIn, endOf, isSignedBy } from "./pem.ts";

const DAYS = 86_400;
const verifies = (ca: string | undefined, certificate: string, now: number) =>
  certificatesIn(ca).some((each) => endOf(each) > now && isSignedBy(new X509Certificate(certificate), each));

test("through renewals and a new CA, each input trusts the certificates of the one before and the one after", async () => {
  const world = new World({ tls: { lifetime: "1m", caLifetime: "5m" }, pooler: {} });
  let { renewAt } = await provide(world, 3);
  const issuers = new Set<string>();
  for (let step = 0; step < 80; step++) {
    const before = world.input.tls;
    if (step === 30) world.remove("secrets", "shop.ca");
    // Only its own alarm, or a change, wakes the operator.
    if (step % 4 === 0) world.now = renewAt + 1;
    ({ renewAt } = await provide(world));
    const { ca, certificate } = world.input.tls;
    expect(endOf(new X509Certificate(certificate))).toBeGreaterThan(world.now + 15_000);
    expect(verifies(before.ca, certificate, world.now) && verifies(ca, before.certificate, world.now)).toBe(true);
    expect(verifies(keyOf(world, "shop-app", "ca.crt"), certificate, world.now)).toBe(true);
    issuers.add(certificatesIn(ca)[0]!.serialNumber);
  }
  expect(issuers.size).toBeGreaterThan(2);
  expect(certificatesIn(world.input.tls.ca)).toHaveLength(1);
});

test("a pooler changes nothing of the members' certificate, and does not get their key", async () => {
  const world = new World();
  const { tls } = await provide(world, 2);
  await provide(world.change({ pooler: {} }), 2);
  expect(world.input.tls).toEqual(tls);
  expect(keyOf(world, "shop.pooler", "input.json")).not.toContain(tls.key.split("\n")[2]);
});

async function issued(world: World, hosts: string[], name = "db") {
  const term = { now: world.now, lifeMs: 10 * DAYS * 1000 };
  const authority = await currentAuthority({}, "Company", term);
  const { certificate, key } = await newCertificate({ name, hosts }, authority, term);
  return { "tls.crt": certificate, "tls.key": key, "ca.crt": authority.certificate };
}

test("members verify a supplied certificate by one of its names, if it leads to a root", async () => {
  const world = new World({ tls: { secretName: "mine" } });
  const { "ca.crt": ca, ...pair } = await issued(world, ["*.example.com"]);
  const rootless = await provide(supply(world, "mine", pair));
  expect(rootless.tls.server).toBeUndefined();
  expect(rootless.problems).toMatchObject([{ cause: expect.stringMatching(/no root.*Howdah's own/) }]);
  const { tls } = await provide(supply(world, "mine", { ...pair, "ca.crt": ca }));
  expect(tls.server?.name).toBe("howdah-member.example.com");
  // Or whatever else that CA has signed could log in as a member.
  expect(tls.ca).not.toContain(ca.split("\n")[2]);
});

test("one with no DNS name is verified by its common name, or refused", async () => {
  const world = new World({ tls: { secretName: "mine" } });
  const { problems } = await provide(supply(world, "mine", await issued(world, [], "Our database")));
  expect(problems).toMatchObject([{ cause: expect.stringContaining("no DNS name") }]);
  const { tls } = await provide(supply(world, "mine", await issued(world, [], "db.example.com")));
  expect(tls.server?.name).toBe("db.example.com");
});

test("one with no root that clients are shown already stays and is renewed, and the cluster says so", async () => {
  const world = new World({ tls: { secretName: "mine" } });
  await provide(supply(world, "mine", await issued(world, ["db"])), 2);
  const { tls, ...input } = world.input;
  const unverified = { ...input, tls: { ...tls, server: { ...tls.server, ca: "", name: undefined } } };
  named(world.objects.secrets, "shop.input")!.data = secretData({ "input.json": JSON.stringify(unverified) });
  const { "ca.crt": _, ...renewed } = await issued(world, ["db"]);
  const credentials = await provide(supply(world, "mine", renewed));
  expect(credentials.tls.server?.certificate).toBe(renewed["tls.crt"]);
  expect(credentials.problems).toMatchObject([{ cause: expect.stringContaining("replication is not verified") }]);
});

test("a supplied certificate that is not renewed gives way to Howdah's own when it expires", async () => {
  const world = new World({ tls: { secretName: "mine" } });
  const { renewAt } = await provide(supply(world, "mine", await issued(world, ["db"])), 2);
  expect(renewAt).toBe(world.now + 10 * DAYS * 1000);
  const { tls, problems } = await provide(world.after(10 * DAYS));
  expect(tls.server).toBeUndefined();
  expect(problems).toMatchObject([{ cause: expect.stringMatching(/expired.*Howdah's own/) }]);
});
