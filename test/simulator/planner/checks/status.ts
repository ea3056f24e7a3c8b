// What the statuses claim must be so.
import { trueCondition, type PgOperation } from "../../../../src/api/kinds.ts";
import { labels } from "../../../../src/api/names.ts";
import { isDeleted } from "../model/api-server.ts";
import { componentOf } from "../model/kubernetes.ts";
import type { World } from "../model/world.ts";
import { isOver, type Witness } from "./witness.ts";

export class StatusChecks {
  readonly #world: World;
  readonly #witness: Witness;
  /** By member, the last moment at which it served as the primary. */
  readonly #ledAt = new Map<string, number>();

  constructor(world: World, witness: Witness) {
    this.#world = world;
    this.#witness = witness;
  }

  /** The condition, if it is true of the present spec. */
  condition(type: "Ready" | "Stalled" | "Available") {
    const { status, metadata } = this.#world.cluster;
    const found = status?.conditions?.find((condition) => condition.type === type && condition.status === "True");
    return status?.observedGeneration === metadata.generation ? found : undefined;
  }

  look() {
    const world = this.#world;
    if (world.primary) this.#ledAt.set(world.primary.name, world.now);
    if (!world.isStatusOwed) this.#checkConditions();

    const landed = this.#witness.operations.find(({ metadata }) => metadata.uid === world.record?.succession?.id);
    if (landed?.status?.phase === "Failed")
      world.fail("honesty", `${landed.metadata.name} has Failed, but its data has taken over`);
  }

  #checkConditions() {
    const world = this.#world;
    const lie = this.condition("Ready") && this.#whyUnready();
    if (lie) world.fail("honesty", `the cluster is Ready, but ${lie}`);
    if (this.condition("Available") && (world.routes.wrongSince ?? Infinity) < world.knownUntil)
      world.fail("honesty", `the cluster is Available, but its write Service does not lead to ${world.primary?.name}`);
  }

  #whyUnready() {
    const world = this.#world;
    const witness = this.#witness;
    const { spec } = world.cluster;
    const { members } = witness;
    if (spec.hibernate) return world.agents[0] && `${world.agents[0].name} runs`;
    if (members.length !== spec.instances && witness.knows("members")) return `it has ${members.length} members`;
    for (const name of members.filter((member) => witness.knows(`up ${member}`))) {
      if (!witness.isUp(name)) return `${name} is down`;
      const { parameter, pod, volume } = witness.lacks(world.agent(name)!, spec);
      if (parameter || pod || (volume && witness.knows(`volume ${name}`))) return `${name} is not as the spec asks`;
    }
    return undefined;
  }

  onOperationStatus(before: PgOperation, after: PgOperation) {
    const { name } = after.metadata;
    this.#world.log?.(name, `${after.status?.phase}: ${after.status?.message}`);
    if (isOver(before) && before.status?.phase !== after.status?.phase)
      this.#world.fail("honesty", `${name} was ${before.status?.phase}, and is now ${after.status?.phase}`);
    const lie = !isOver(before) && trueCondition(after, "Complete") && this.#whyIncomplete(after);
    if (lie) this.#world.fail("honesty", `${name} is Complete, but ${lie}`);
  }

  #whyIncomplete({ spec, metadata }: PgOperation) {
    const world = this.#world;
    const { record, knownUntil, kubernetes } = world;
    const asked = metadata.creationTimestamp!;
    const to = (spec.switchover ?? spec.failover)?.to;
    const pods = this.#witness.members.flatMap((name) => world.pods.get(name) ?? []);
    if (to && (this.#ledAt.get(to) ?? 0) < knownUntil) return `${to} does not lead`;
    if (spec.restart) return pods.some((pod) => pod.metadata.creationTimestamp! < asked) && "a member has its old pod";
    if (spec.rebuild) {
      const { clonedAt = Infinity } = kubernetes.volumes.get(spec.rebuild.member) ?? {};
      return clonedAt < Date.parse(asked) && `${spec.rebuild.member} has its old data`;
    }
    if (spec.promote) return (!record || record.standby) && "the cluster stands by";
    if (spec.restore ?? spec.rollbackUpgrade ?? (spec.majorUpgrade && !spec.majorUpgrade.checkOnly))
      return record?.succession?.id !== metadata.uid && "its data has not taken over";
    if (!spec.finishUpgrade) return undefined;
    const { version } = world.history ?? {};
    const left = world.claims.list().find((claim) => {
      const { history } = kubernetes.volumes.get(claim.metadata.labels?.[labels.member] ?? "")?.data ?? {};
      const wasUpgraded = world.histories.some(
        (next) => next.origin && next.origin.history === history && next.version === version,
      );
      return componentOf(claim) === "former" && !isDeleted(claim) && wasUpgraded && history?.version !== version;
    });
    return left && `PVC ${left.metadata.name} of the former version is left`;
  }
}
