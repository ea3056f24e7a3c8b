// No member of a standby cluster is promoted with less WAL than any has reported, unless a person forces it.
import type { AgentInput } from "../../../../src/wire/input.ts";
import type { MemberReport } from "../../../../src/wire/report.ts";
import type { World } from "../model/world.ts";
import type { Witness } from "./witness.ts";

export class PromotionChecks {
  readonly #world: World;
  readonly #witness: Witness;
  #reported = 0;
  /** Where the source was when the members were told to stop streaming from it. */
  #sourceEnd?: number;
  #winner?: string;

  constructor(world: World, witness: Witness) {
    this.#world = world;
    this.#witness = witness;
  }

  /** The operator has read these reports, and has stored what it wished to. */
  onReportsRead(reports: Record<string, string>) {
    if (this.#world.record) return;
    for (const text of Object.values(reports)) {
      const { following } = JSON.parse(text) as MemberReport;
      this.#reported = Math.max(this.#reported, (following?.stopped ?? following)?.position?.lsn ?? 0);
    }
  }

  onInput({ follow, orders }: AgentInput) {
    const world = this.#world;
    const witness = this.#witness;
    this.#sourceEnd = follow?.promoting ? (this.#sourceEnd ?? world.source.lsn) : undefined;
    const winner = follow?.winner;
    if (winner === this.#winner) return;
    this.#winner = winner;
    const lsnOf = (name: string) => world.kubernetes.volumes.get(name)?.data?.lsn ?? -1;
    if (winner === undefined || !witness.isIntact(winner)) return;

    const lsn = (world.source.history.acknowledged = lsnOf(winner));
    if (witness.open(({ promote }) => promote).length === 0) {
      const owed = Math.max(this.#reported, this.#sourceEnd ?? 0);
      if (lsn < owed) world.fail("loss", `${winner} is promoted with WAL up to ${lsn} of ${owed}`);
    }
    const runs = (name: string) => world.agent(name) && witness.knows(`node ${name}`) && !orders.fenced?.includes(name);
    const better = orders.members.find((name) => runs(name) && lsnOf(name) > lsn && lsnOf(name) <= this.#reported);
    if (better) world.fail("loss", `${winner} is promoted, though ${better} runs and has more WAL`);
  }
}
