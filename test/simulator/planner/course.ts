// What a run has cost since its first fault, as seen from outside.
import { labels } from "../../../src/api/names.ts";
import { isDeleted } from "./model/api-server.ts";
import type { World } from "./model/world.ts";

export class Course {
  /** The members whose pod was deleted or evicted, in order. */
  readonly ended: string[] = [];
  /** How many times another member, or the same one anew, became the primary, and how many of those were unplanned. */
  promotions = 0;
  elections = 0;
  /** The fewest members whose pod was ready at any moment. */
  fewestUp = Infinity;
  /** Each reason and message that the condition Ready has had. */
  readonly said: string[] = [];
  /** Each PVC at the end, with its class and size. */
  pvcs: string[] = [];

  readonly #world: World;
  readonly #endedPods = new Set<unknown>();
  #podChangesRead: number;
  #record: World["record"];

  constructor(world: World) {
    this.#world = world;
    this.#podChangesRead = world.pods.changes.length;
    this.#record = world.record;
  }

  look() {
    const { record, agents, pods, claims, cluster } = this.#world;
    if (record?.epoch !== this.#record?.epoch) this.promotions++;
    if (record?.lead.kind === "election" && this.#record?.lead.kind !== "election") this.elections++;
    this.#record = record;
    this.fewestUp = Math.min(this.fewestUp, agents.filter(({ ready }) => ready).length);

    for (const { object, gone } of pods.changes.slice(this.#podChangesRead)) {
      const { name, uid, labels: own } = object.metadata;
      if (!own?.[labels.member] || !(gone || isDeleted(object)) || this.#endedPods.has(uid)) continue;
      this.#endedPods.add(uid);
      this.ended.push(name);
    }
    this.#podChangesRead = pods.changes.length;
    this.pvcs = claims
      .list()
      .map(({ metadata, spec }) => `${metadata.name} ${spec?.storageClassName} ${spec?.resources?.requests?.storage}`);

    const ready = cluster.status?.conditions?.find(({ type }) => type === "Ready");
    const said = `${ready?.reason}: ${ready?.message}`;
    if (said === this.said.at(-1)) return;
    this.said.push(said);
    this.#world.log?.("status", said);
  }
}
