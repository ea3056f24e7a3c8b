import { expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";

const [FIRST, MOVED] = [`sha256:${"a".repeat(64)}`, `sha256:${"b".repeat(64)}`];
const inHub = (digest: string) => `docker.io/library/postgres@${digest}`;
const imageOf = (world: World, member: string) => world.pod(member).spec!.containers[0]!.image;

function running(world: World, imageID: string, members = world.members) {
  for (const member of members) world.pod(member).status!.containerStatuses![0]!.imageID = imageID;
  return world;
}

function pinned(instances = 3) {
  const world = running(World.ready({ instances }), inHub(FIRST));
  expect(world.runToRest()).toEqual([]);
  return world;
}

test("a pod that is made again runs the digest that the cluster ran, and pinning restarts nothing", () => {
  const world = pinned();
  world.remove("pods", ...world.members).passes();
  expect(world.members.map((member) => imageOf(world, member))).toEqual(Array(3).fill(`postgres:17@${FIRST}`));
  expect(world.runToRest()).toEqual([]);
});

test.each([
  ["Docker's", `docker-pullable://postgres@${FIRST}`, `postgres:17@${FIRST}`],
  ["a loaded image's", FIRST, "postgres:17"],
  ["kind's", `docker.io/library/import-2026-01-05@${FIRST}`, "postgres:17"],
  ["another repository's", `mirror.example:5000/postgres@${FIRST}`, "postgres:17"],
])("with %s id, a new pod gets a reference that can be pulled", (_, id, expected) => {
  const world = running(World.ready(), id);
  world.passes();
  world.remove("pods", "shop-2").passes();
  expect(imageOf(world, "shop-2")).toBe(expected);
});

test("a revert returns to the digest, and not to what the tag means by then", () => {
  const world = pinned(1).change({ postgres: { image: "postgres:17-alpine" } });
  world.passes();
  expect(imageOf(world, "shop-1")).toBe("postgres:17-alpine");
  world.change({ postgres: { image: null } }).passes();
  expect(imageOf(world, "shop-1")).toBe(`postgres:17@${FIRST}`);
});

test("a security upgrade asks the tag again, and the first member that works on it decides for the rest", () => {
  const world = pinned();
  world.installation.toolkitImage = "howdah:2";
  world.operate({ securityUpgrade: {} });
  world.passes();
  expect(imageOf(world, "shop-2")).toBe("postgres:17");
  running(world.obey(), inHub(MOVED), ["shop-2"]).runToRest();
  expect([imageOf(world, "shop-1"), imageOf(world, "shop-3")]).toEqual(Array(2).fill(`postgres:17@${MOVED}`));
});

test("a security upgrade that is cancelled returns to the digest", () => {
  const world = pinned();
  world.installation.toolkitImage = "howdah:2";
  const operation = world.operate({ securityUpgrade: {} });
  world.passes();
  running(world.obey(), inHub(MOVED), ["shop-2"]).pass();
  operation.spec.cancel = true;
  world.runToRest();
  expect(imageOf(world, "shop-2")).toBe(`postgres:17@${FIRST}`);
});
