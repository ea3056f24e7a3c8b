import { expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";
import type { ClusterSpecInput } from "../../../api/cluster.ts";
import { roleSecretName } from "../../../api/names.ts";
import { bindingSecret, declaredIn } from "./declared.ts";

const declared = (spec: Partial<ClusterSpecInput>) => declaredIn(new World(spec).cluster);
const gist = (spec: Partial<ClusterSpecInput>) => {
  const { roles, databases } = declared(spec);
  return [roles.map(({ name }) => name).join(), databases.map(({ name, owner }) => `${name} of ${owner}`).join()];
};

test("a database comes with its owner, unless a list of roles leaves that out", () => {
  expect(gist({})).toEqual(["app", "app of app"]);
  expect(gist({ roles: [{ name: "app" }, { name: "bi" }] })).toEqual(["app,bi", "app of app"]);
  expect(gist({ roles: [{ name: "bi" }] })).toEqual(["bi", ""]);
  expect(gist({ databases: [{ name: "a" }, { name: "b", owner: "c" }] })).toEqual(["a,c", "a of a,b of c"]);
  expect(gist({ roles: [{ name: "bi" }], databases: [{ name: "b", owner: "c" }] })).toEqual(["bi", "b of c"]);
});

test("owning a database gives the superuser no password", () => {
  expect(gist({ databases: [{ name: "a", owner: "postgres" }, { name: "postgres" }] })[0]).toBe("");
});

test.each([
  [{ name: "pg_mine" }, "PostgreSQL reserves"],
  [{ name: "howdah-member" }, "Howdah reserves"],
  [{ name: "howdah-upgrade" }, "Howdah reserves"],
  [{ name: "é".repeat(32) }, "63 bytes"],
  [{ name: "postgres", attributes: ["NOLOGIN"] }, "needs the superuser"],
  [{ name: "b", attributes: ["createdb", "nocreatedb"] }, "both"],
  [{ name: "b", secretName: "shop.ca" }, "Howdah's own"],
  [{ name: "b", secretName: "shop-a" }, 'role "a"'],
])("%j is refused, and no other with it", (role, cause) => {
  const { roles, refusals } = declared({ roles: [{ name: "a" }, role, { name: "z" }] });
  expect(roles.map(({ name }) => name)).toEqual(["a", "z"]);
  expect(refusals).toMatchObject([{ cause: expect.stringContaining(cause) }]);
});

test("every role has a legal Secret name of its own", () => {
  const roles = ["app", "App", "a_b", "a-b", "a.b", "a b", "é", "ü", "a-", "x.ca"];
  const names = roles.map((role) => roleSecretName("shop", role));
  expect(new Set(names).size).toBe(roles.length);
  for (const name of names) expect(name).toMatch(/^shop-[-a-z0-9]*[a-z0-9]$/);
  expect(roleSecretName("shop", "a")).toBe("shop-a");
  expect(roleSecretName("shop", "A")).toBe("shop-a-c40bf6cc");
});

test("the binding is the first database's owner, if that can log in", () => {
  const databases = [{ name: "d", owner: "b" }];
  expect(bindingSecret(declared({ roles: [{ name: "a" }, { name: "b" }], databases }))).toBe("shop-b");
  const roles = [{ name: "b", attributes: ["nologin"] }, { name: "a" }];
  expect(bindingSecret(declared({ roles, databases }))).toBe("shop-a");
});
