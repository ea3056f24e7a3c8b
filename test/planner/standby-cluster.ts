import type { ClusterSpecInput } from "../../src/api/cluster.ts";
import { World } from "./world.ts";

/** A standby cluster's members run as usual, but none has written a record. */
export function stream(world: World) {
  const beforeBootstrap = world.configMap("record").data;
  world.obey().configMap("record").data = beforeBootstrap;
  const following = { streaming: true, lagBytes: 0, lagSeconds: 0, complete: false, outrun: false };
  for (const member of world.members) world.report(member, { state: "Streaming", primary: null, following });
}

export function standbyCluster(spec: Partial<ClusterSpecInput> = {}) {
  const world = new World({ follow: { host: "old-rw", secretName: "old" }, ...spec });
  const data = { username: btoa("replicator"), password: btoa("secret") };
  world.referenced.secrets = [{ metadata: { name: "old" }, data }];
  for (let round = 0; round < 4; round++) {
    world.passes();
    stream(world);
  }
  world.after(60).passes();
  return world;
}
