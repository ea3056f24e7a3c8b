// Shows each check what it is about. None reads the operator's state, or calls a rule of the planner.
import { pgOperations, type PgOperation } from "../../../../src/api/kinds.ts";
import { inputName, reportsName } from "../../../../src/api/names.ts";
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

export class Judge implements Observer {
  readonly witness: Witness;
  readonly data: DataChecks;
  readonly status: StatusChecks;

  readonly #world: World;
  readonly #stops: Stops;
  readonly #promotion: PromotionChecks;

  constructor(world: World) {
    this.#world = world;
    this.witness = new Witness(world);
    this.data = new DataChecks(world, this.witness);
    this.status = new StatusChecks(world, this.witness);
    this.#stops = new Stops(world, this.witness);
    this.#promotion = new PromotionChecks(world, this.witness);
  }

  look() {
    for (const check of [this.witness, this.#stops, this.data, this.status]) check.look();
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
  }

  onPass({ objects }: Snapshot) {
    const reports = objects.configMaps.find(({ metadata }) => metadata.name === reportsName(CLUSTER));
    this.#promotion.onReportsRead(reports?.data ?? {});
  }
}
