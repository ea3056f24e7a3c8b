import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { provide } from "../../test/planner/provide.ts";
import { World } from "../../test/planner/world.ts";
import { secretData } from "../api/secret-data.ts";
import { named } from "../rules/plan/snapshot.ts";
import { clusterDomainIn } from "./cluster-domain.ts";
import { scramVerifier } from "./scram.ts";

const DAYS = 86_400;

test("credentials stay the same, byte for byte", async () => {
  const world = new World();
  const first = await provide(world);
  expect(await provide(world.after(200 * DAYS))).toEqual(first);
});

test("the members' certificate is good for every name of the Services", async () => {
  const { tls } = await provide(new World({ services: { additional: [{ name: "old", target: "rw" }] } }));
  const certificate = new X509Certificate(tls.certificate);
  expect(certificate.checkIssued(new X509Certificate(tls.ca))).toBe(true);
  for (const host of ["howdah-member", "localhost", "shop-rw", "shop-ro.test.svc", "old.test.svc.cluster.local"]) {
    expect(certificate.checkHost(host)).toBe(host);
  }
});

test("after years, a client that still has the first CA certificate trusts the renewed ones", async () => {
  const world = new World();
  const first = await provide(world);
  expect((await provide(world.after(2500 * DAYS))).tls).toEqual(first.tls);
  const { tls } = await provide(world);
  const [old, renewed] = [new X509Certificate(first.tls.ca), new X509Certificate(tls.certificate)];
  expect(tls.ca).not.toBe(first.tls.ca);
  expect(Date.parse(renewed.validTo)).toBeGreaterThan(world.now);
  expect(renewed.checkIssued(old) && renewed.verify(old.publicKey)).toBe(true);
});

test("a password that a person sets is taken up, and never reaches the agents", async () => {
  const world = new World();
  const first = await provide(world);
  Object.assign(named(world.objects.secrets, "shop-app")!.data!, secretData({ password: "p@ss/word" }));
  const { secrets, sql } = await provide(world);
  expect(secrets["shop-app"]?.texts["base-uri"]).toBe("postgresql://app:p%40ss%2Fword@shop-rw.test.svc:5432/app");
  expect(sql).not.toEqual(first.sql);
  expect(JSON.stringify(world.input)).not.toContain("p@ss");
  expect(JSON.stringify(world.input)).not.toContain(secrets["shop.ca"]!.texts["ca.key"]!.split("\n")[2]);
});

test("the verifier is that of the example in RFC 7677", async () => {
  expect(await scramVerifier("pen\u00adcil", Buffer.from("W22ZaJ0SNY7soEsUEjb6gQ==", "base64"))).toBe(
    "SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU=",
  );
});

test("a stored verifier stays while its password does, even one that another SASLprep made", async () => {
  const world = new World();
  const { roles } = JSON.parse((await provide(world)).secrets["shop.passwords"]!.texts["passwords.json"]!);
  const password = "\ufb01\u{1f418}";
  const verifier = await scramVerifier(password.normalize("NFKC"), Buffer.from("salt"));
  const copies = JSON.stringify({ format: 1, roles: [{ ...roles[0], password, verifier }] });
  Object.assign(named(world.objects.secrets, "shop-app")!.data!, secretData({ password }));
  Object.assign(named(world.objects.secrets, "shop.passwords")!.data!, secretData({ "passwords.json": copies }));
  expect(JSON.stringify((await provide(world)).sql)).toContain(verifier);
});

test("the cluster's domain is read from the pod's search path", () => {
  expect(clusterDomainIn("search svc.svc.k8s.example svc.k8s.example k8s.example\n")).toBe("k8s.example");
  expect(clusterDomainIn("nameserver 10.0.0.1\n")).toBe("cluster.local");
});
