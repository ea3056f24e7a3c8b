// Shows each check what it is about. None reads the operator's state, or calls a rule of the planner.
import { pgOperations, type PgOperation } from "../../../../src/api/kinds.ts";
import { inputName, labels, reportsName } from "../../../../src/api/names.ts";
import { claims, pods } from "../../../../src/api/resources.ts";
import type { Snapshot } from "../../../../src/rules/plan/snapshot.ts";
import { isDeleted } from "../model/api-server.ts";
import type { Observer, Written } from "../model/operator.ts";
import { CLUSTER, type World } from "../model/world.ts";
import { DataChecks } from "./data.ts";
import { PromotionChecks } from "./promotion.ts";
import { StatusChecks } from "./status.ts";
import { Stops } from "./stops.ts";
import { Witness } from "./witness.ts";

/** What a run has cost since its first fault, as seen from outside. */
export interface Course {
  /** The members whose pod the operator deleted, in order. */
  ended: string[];
  promotions: number;
  fewestUp: number;
}

export class Judge implements Observer {
  readonly witness: Witness;
  readonly data: DataChecks;
  readonly status: StatusChecks;
  course: Course = { ended: [], promotions: 0, fewestUp: Infinity };

  readonly #world: World;
  readonly #stops: Stops;
  readonly #promotion: PromotionChecks;
  #epoch = 0;

  constructor(world: World) {
    this.#world = world;
    this.witness = new Witness(world);
    this.data = new DataChecks(world, this.witness);
    this.status = new StatusChecks(world, this.witness);
    this.#stops = new Stops(world, this.witness);
    this.#promotion = new PromotionChecks(world, this.witness);
  }

  look() {
    const { record, agents } = this.#world;
    for (const check of [this.witness, this.#stops, this.data, this.status]) check.look();
    if ((record?.epoch ?? 0) !== this.#epoch) this.course.promotions++;
    this.#epoch = record?.epoch ?? 0;
    // A standby that finds its new primary still runs.
    this.course.fewestUp = Math.min(this.course.fewestUp, agents.filter(({ ready }) => ready).length);
  }

  onWrite({ resource, before, after }: Written) {
    const { input } = this.#world;
    if (after?.metadata.name === inputName(CLUSTER) && input) {
      const { orders, follow } = input;
      this.#world.log?.(
        "input",
        JSON.stringify({ ...orders, places: undefined, detectAfterMs: undefined, winner: follow?.winner }),
      );
      this.#stops.onInput(input);
      this.#promotion.onInput(input);
    }
    if (resource === pgOperations) this.status.onOperationStatus(before as PgOperation, after as PgOperation);
    if (!before || (after && !isDeleted(after))) return;
    if (resource === claims) this.data.onClaimDeleted(before);
    if (resource !== pods) return;
    this.data.onPodDeleted(before);
    this.#stops.onPodDeleted(before);
    if (before.metadata.labels?.[labels.member] && !isDeleted(before)) this.course.ended.push(before.metadata.name);
  }

  onPass({ objects }: Snapshot) {
    const reports = objects.configMaps.find(({ metadata }) => metadata.name === reportsName(CLUSTER));
    this.#promotion.onReportsRead(reports?.data ?? {});
  }
}
