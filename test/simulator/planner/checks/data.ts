// No acknowledged commit may go, unless a person has asked for just that.
import { labels } from "../../../../src/api/names.ts";
import type { Claim, Pod } from "../../../../src/api/resources.ts";
import { recordedPrimary } from "../../../../src/wire/record.ts";
import { isDeleted } from "../model/api-server.ts";
import type { History, Volume } from "../model/data.ts";
import { componentOf } from "../model/kubernetes.ts";
import { UNNOTICED_MS, type World } from "../model/world.ts";
import type { Witness } from "./witness.ts";

export class DataChecks {
  readonly #world: World;
  readonly #witness: Witness;
  /** The history that the record names. */
  #present?: History;
  /** Earlier ones whose volumes must stay, each until the function says that they may go. */
  readonly #kept = new Map<History, () => boolean>();

  constructor(world: World, witness: Witness) {
    this.#world = world;
    this.#witness = witness;
  }

  /** Whether a member with every commit is left. Faults alone can take the last. */
  get survives() {
    const present = this.#present;
    return !present || this.#holders((volume) => volume.hasAllOf(present)).length > 0;
  }

  #holders(holds: (volume: Volume) => boolean) {
    const { volumes } = this.#world.kubernetes;
    return [...volumes].filter(([name, volume]) => holds(volume) && this.#witness.isIntact(name)).map(([name]) => name);
  }

  look() {
    const world = this.#world;
    const { record } = world;
    const [before, next] = [this.#present, world.history];
    if (!next || next === before) return;
    this.#present = next;
    this.#kept.delete(next);
    if (!before) return;

    const { operations } = this.#witness;
    const { spec } = operations.find(({ metadata }) => metadata.uid === record?.succession?.id) ?? {};
    const hasAll = next.origin?.history === before && next.origin.lsn >= before.acknowledged;
    if (spec?.majorUpgrade) {
      if (!hasAll) world.fail("loss", `the upgraded data lacks commits up to ${before.acknowledged}`);
      this.#kept.set(before, () => this.#witness.open(({ finishUpgrade }) => finishUpgrade).length > 0);
    } else if (spec?.restore) {
      if (!hasAll && !spec.restore.target) this.#kept.set(before, () => false);
    } else if (!spec?.rollbackUpgrade) world.fail("loss", "other data has taken over, and no operation asked for that");
  }

  onClaimDeleted(claim: Claim) {
    const world = this.#world;
    const witness = this.#witness;
    const name = claim.metadata.labels?.[labels.member] ?? claim.metadata.name;
    const volume = world.kubernetes.volumes.get(name);
    if (isDeleted(claim) || !volume) return;
    this.#requireOtherCopy(name, volume);

    const { record } = world;
    if (record && recordedPrimary(record) === name && witness.knows(`up ${name}`))
      world.fail("exposure", `the volume of ${name} is deleted, which is the primary`);
    if (record?.sync.members.includes(name) && witness.knows(`sync ${name}`))
      world.fail("exposure", `the volume of ${name} is deleted, which is in the sync set`);
  }

  /** A PVC that a person has deleted lasts as long as its pod. Deleting a copy's is the way to be rid of that copy. */
  onPodDeleted(pod: Pod) {
    if (componentOf(pod) === "repository") return;
    const { name } = pod.metadata;
    const volume = this.#world.kubernetes.volumes.get(name);
    const isKnown = !this.#witness.isIntact(name) && this.#witness.knows(`volume ${name}`);
    // Whoever deletes the PVC of former data gives up the way back to it.
    const isGivenUp = this.#world.record?.succession?.superseded.includes(name) && this.#world.primary !== undefined;
    if (volume && isKnown && !isDeleted(pod) && !isGivenUp) this.#requireOtherCopy(name, volume);
  }

  #requireOtherCopy(name: string, volume: Volume) {
    const world = this.#world;
    if (this.#witness.missesALoss) return;
    const require = (what: string, holds: (volume: Volume) => boolean) => {
      if (holds(volume) && this.#holders(holds).length === 0) world.fail("loss", `${name} is deleted, with ${what}`);
    };
    const present = this.#present;
    if (!present) return require("the last copy of the source", ({ data }) => data !== undefined);
    require("the last copy of acknowledged commits", (each) => each.hasAllOf(present));
    // A copy that was begun after this one's node was lost cannot restore to any moment before.
    const since = (world.kubernetes.off.get(volume.node) ?? Infinity) + UNNOTICED_MS;
    require("the last backup from before", ({ archives }) =>
      archives.has(present) && archives.get(present)!.since <= since);
    for (const [history, mayGo] of this.#kept) {
      if (!mayGo()) require("the last copy of the data that was to be kept", (each) => each.hasAllOf(history));
    }
  }
}
