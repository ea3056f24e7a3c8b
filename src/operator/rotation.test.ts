import { X509Certificate } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { keyOf, provide, supply } from "../../test/planner/provide.ts";
import { World } from "../../test/planner/world.ts";
import { currentLogin } from "../wire/sql.ts";
import { saltOf, scramVerifier } from "./scram.ts";
import { certificatesIn, isSignedBy } from "./tls/pem.ts";

const loginIn = (world: World) => keyOf(world, "shop-app", "username");
const others = (world: World) => world.input.sql.roles[0]?.logins?.others.map(({ name }) => name);

async function started(role: object = { rotation: { every: "1d", overlap: "1h" } }, more: object = {}) {
  const world = World.ready({ roles: [{ name: "app", ...role }], ...more });
  await provide(world, 3);
  return world.obey();
}

/** The primary has made all that is in its input. */
function confirm(world: World, replayed = true) {
  const { revision, sql } = world.obey().input;
  const roles = sql.roles.filter(({ logins }) => logins?.others.some(({ until }) => !until)).map(({ name }) => name);
  world.report("shop-1", { logins: { revision, faults: [], next: { roles, replayed } } });
  return world;
}

async function finish(world: World) {
  for (let round = 0; round < 4; round++) await provide(confirm(world), 3);
}

test("the Secret changes only once every standby has the next login, and the overlap counts from then", async () => {
  const world = await started();
  await provide(world.after(86_399), 3);
  expect(others(world)).toEqual([]);
  await provide(world.after(2), 3);
  expect(others(world)).toEqual(["app_login_1"]);
  await provide(confirm(world.after(7200), false), 3);
  expect(loginIn(world)).toBe("app");

  await finish(world);
  expect(loginIn(world)).toBe("app_login_1");
  expect(keyOf(world, "shop-app", "base-uri")).toContain(`//app_login_1:${keyOf(world, "shop-app", "password")}@`);
  expect((await provide(world.after(3590))).renewAt - world.now).toBeLessThanOrEqual(10_000);
  expect(world.cluster.status?.roles).toMatchObject([{ login: "app_login_1", formerLogins: [{ name: "app" }] }]);
  await provide(world.after(11));
  expect(others(world)).toEqual([]);
});

test("rotations in a row cut no overlap short, until one revokes them all", async () => {
  const world = await started({ rotation: { overlap: "1h" } });
  const rotate = async (more = {}) => {
    const operation = world.operate({ rotatePassword: { role: "app", ...more } });
    await finish(world);
    return operation.status?.phase;
  };
  for (let count = 1; count <= 8; count++) expect([await rotate(), others(world)?.length]).toEqual(["Complete", count]);
  expect(await rotate()).toBe("Failed");
  expect([await rotate({ revoke: true }), others(world), loginIn(world)]).toEqual(["Complete", [], "app_login_1"]);
});

test.each([{}, { rotation: { overlap: "1h" } }])("only a revocation ends the sessions of the role %j", async (role) => {
  const world = await started(role);
  const times = [];
  for (const revoke of [false, true, false]) {
    world.after(60).operate({ rotatePassword: { role: "app", revoke } });
    await finish(world);
    times.push(world.input.sql.roles[0]?.revokedAt);
  }
  expect(times).toEqual([undefined, world.now - 60_000, world.now - 60_000]);
});

test("the HBA rules go on holding for the login of a role whose entry is removed", async () => {
  const roles = [{ name: "app" }, { name: "etl", rotation: { every: "1d", overlap: "1h" } }];
  const world = await started({}, { roles, postgres: { version: 17, hba: ["host all etl all reject"] } });
  await finish(world.after(86_401));
  await finish(world.change({ roles: [{ name: "app" }] }));
  expect(world.input.postgres.hba).toContainEqual(expect.stringContaining(keyOf(world, "shop-etl", "username")!));
  expect(keyOf(world, "shop-etl", "username")).toBe("etl_login_1");
});

test("a role that loses its rotation goes back to its own name by one more", async () => {
  const world = await started();
  await finish(world.after(86_401));
  delete world.after(3601).cluster.spec.roles![0]!.rotation;
  await finish(world);
  expect([loginIn(world), others(world)]).toEqual(["app", ["app_login_1"]]);
  await provide(world.after(3601));
  expect([world.input.sql.roles[0]?.logins, world.cluster.status?.roles]).toEqual([undefined, undefined]);
});

test("the primary of an online upgrade's other side does not speak for the live one", async () => {
  const world = await started();
  const logins = { revision: "the other side's", faults: [] };
  const other = { ...world.report("shop-1"), epoch: 1001, logins };
  world.operate({ rotatePassword: { role: "app" } });
  await provide(world, 3);
  confirm(world).report("shop-4", other);
  await provide(world);
  expect(loginIn(world)).toBe("app_login_1");
});

test("a login goes on working if its Secret is deleted just after it got it", async () => {
  const world = await started();
  world.operate({ rotatePassword: { role: "app" } });
  await provide(world, 3);
  await provide(confirm(world));
  expect(loginIn(world)).toBe("app_login_1");
  world.remove("secrets", "shop-app");
  await finish(world);
  expect([loginIn(world), others(world)]).toEqual(["app_login_2", ["app_login_1", "app"]]);
});

test("whatever happens when, a login that the Secret has had within the overlap is in the agents' input", async () => {
  const events = ["pass", "pass", "pass", "confirm", "ask", "cancel", "wait", "lose"] as const;
  const property = fc.asyncProperty(
    fc.array(fc.constantFrom(...events), { minLength: 60, maxLength: 80 }),
    async (story) => {
      const world = await started({ rotation: { every: "40m", overlap: "1h" } });
      const seen = new Map<string, { login: string; at: number }>();
      const verifiers = new Map<string, string>();
      for (const event of story) {
        if (event === "confirm") confirm(world);
        if (event === "ask") world.operate({ rotatePassword: { role: "app" } });
        if (event === "cancel") for (const { spec } of world.operations) spec.cancel = true;
        if (event === "wait") world.after(1500);
        if (event === "lose") world.remove("secrets", "shop-app");
        await provide(world);
        seen.set(keyOf(world, "shop-app", "password")!, { login: loginIn(world)!, at: world.now });

        const role = world.input.sql.roles[0]!;
        const working = [{ name: currentLogin(role), verifier: role.verifier }, ...(role.logins?.others ?? [])];
        for (const [password, { login, at }] of seen) {
          if (world.now - at >= 3_600_000) continue;
          const { verifier } = working.find(({ name }) => name === login) ?? {};
          if (!verifiers.has(password)) verifiers.set(password, await scramVerifier(password, saltOf(verifier)!));
          expect(verifier).toBe(verifiers.get(password));
        }
      }
    },
  );
  await fc.assert(property, { numRuns: 3 });
}, 60_000);

test("HBA rules that name the role name its logins, and a pattern holds the rotation back", async () => {
  const world = await started(undefined, { postgres: { version: 17, hba: ["host all app all reject"] } });
  expect(world.input.postgres.hba.at(-1)).toMatch(/^host all app,"app_login_1",.*"app_login_8" all reject$/);
  world.cluster.spec.postgres.hba = ["host all /^app$ all reject"];
  await provide(world);
  await finish(world.after(86_401));
  expect([loginIn(world), world.condition("Stalled")?.reason]).toEqual(["app", "InvalidHba"]);
});

test("the rules of hbaFrom follow those of hba, and stay if their Secret goes", async () => {
  const postgres = { version: 17, hba: ["host all a all trust"], hbaFrom: { name: "ldap", key: "hba" } };
  const world = await started({}, { postgres });
  await provide(supply(world, "ldap", { hba: "# Staff\r\nhost all b all ldap \\\n ldapserver=x\n\n" }));
  const rules = ["host all a all trust", "host all b all ldap  ldapserver=x"];
  expect(world.input.postgres.hba.slice(-2)).toEqual(rules);
  world.referenced.secrets = [];
  await provide(world);
  expect([world.input.postgres.hba.slice(-2), world.condition("Stalled")?.reason]).toEqual([rules, "MissingReference"]);
});

test("a certificate names the Secret's login, is renewed in time, and goes with its field", async () => {
  const name = "#x,CN=howdah-member";
  const world = await started({ name, secretName: "shop-app", certificate: true, rotation: { overlap: "1h" } });
  const certificate = () => new X509Certificate(keyOf(world, "shop-app", "tls.crt")!);
  const first = certificate();
  expect(first.toLegacyObject().subject).toEqual({ CN: name });
  expect(first.keyUsage).toEqual(["1.3.6.1.5.5.7.3.2"]);
  expect(first.checkIssued(new X509Certificate(keyOf(world, "shop-app", "ca.crt")!))).toBe(true);
  await provide(world.after(200 * 86_400));
  expect(certificate().serialNumber).toBe(first.serialNumber);
  await provide(world.after(50 * 86_400));
  expect(certificate().serialNumber).not.toBe(first.serialNumber);

  world.operate({ rotatePassword: { role: name } });
  await finish(world);
  expect(certificate().toLegacyObject().subject).toEqual({ CN: `${name}_login_1` });
  world.cluster.spec.roles![0]!.certificate = false;
  await provide(world);
  expect(keyOf(world, "shop-app", "tls.key")).toBeUndefined();
});

test("through a new CA, the members trust the certificate that the Secret has", async () => {
  const world = await started({ certificate: true });
  const isTrusted = (bundle: string | undefined) =>
    certificatesIn(bundle).some((ca) => isSignedBy(new X509Certificate(keyOf(world, "shop-app", "tls.crt")!), ca));
  world.remove("secrets", "shop.ca");
  for (let pass = 0; pass < 4; pass++) {
    const before = world.input.tls.ca;
    await provide(world);
    expect([isTrusted(before), isTrusted(world.input.tls.ca)]).toEqual([true, true]);
  }
  expect(isTrusted(keyOf(world, "shop.ca", "ca.crt"))).toBe(true);
});

test("a parameter that cannot be used is named, and stays as it is", async () => {
  const world = await started({ parameters: { Synchronous_Commit: "off", work_mem: "8MB", jit: false } });
  expect(world.input.sql.roles[0]?.traits?.parameters).toEqual({
    synchronous_commit: null,
    work_mem: "8MB",
    jit: "off",
  });
  expect(world.condition("Stalled")?.message).toMatch('parameter "Synchronous_Commit" of role "app" is set by Howdah');
});
