// Remembers when things changed, so that the operator is judged only by what it could have known.
import type { ClusterSpec } from "../../../../src/api/cluster.ts";
import type { PgOperation } from "../../../../src/api/kinds.ts";
import type { OperationSpec } from "../../../../src/api/operation.ts";
import { isDeleted } from "../model/api-server.ts";
import { PARAMETER, type Agent } from "../model/agent.ts";
import type { World } from "../model/world.ts";

export const isOver = ({ status }: PgOperation) => status?.phase === "Complete" || status?.phase === "Failed";

export class Witness {
  readonly #world: World;
  readonly #facts = new Map<string, { value: unknown; since: number }>();
  /** Each with the last moment at which it stood. */
  readonly #specs = new Map<ClusterSpec, number>();
  readonly #operations = new Map<string, { operation: PgOperation; openAt: number }>();

  constructor(world: World) {
    this.#world = world;
  }

  get members() {
    return this.#world.input?.orders.members ?? [];
  }

  /** With those that have been deleted. */
  get operations() {
    return [...this.#operations.values()].map(({ operation }) => operation);
  }

  look() {
    const { cluster, operations, now, record, kubernetes } = this.#world;
    this.#specs.set(cluster.spec, now);
    for (const operation of operations.list()) {
      const { name } = operation.metadata;
      const openAt = isOver(operation) ? (this.#operations.get(name)?.openAt ?? now) : now;
      this.#operations.set(name, { operation, openAt });
    }
    // A member that a rollback brings back is as much news as one that is added.
    const before = String(this.#facts.get("members")?.value).split(",");
    for (const name of this.members) if (!before.includes(name)) this.#facts.delete(`up ${name}`);
    this.#note("members", this.members.join());
    for (const name of this.members) {
      this.#note(`up ${name}`, this.isUp(name));
      this.#note(`sync ${name}`, record?.sync.members.includes(name));
    }
    for (const [name, { node }] of kubernetes.volumes) {
      this.#note(`volume ${name}`, this.isIntact(name));
      this.#note(`node ${name}`, `${kubernetes.off.has(node)} ${kubernetes.isCordoned(node)}`);
    }
  }

  #note(fact: string, value: unknown) {
    if (this.#facts.get(fact)?.value !== value) this.#facts.set(fact, { value, since: this.#world.now });
  }

  /** Whether a fact has stayed as it is for so long that the operator must know. */
  knows(fact: "members" | `${"up" | "sync" | "volume" | "node"} ${string}`) {
    return (this.#facts.get(fact)?.since ?? Infinity) < this.#world.knownUntil;
  }

  /** Whether any volume was lost so lately that the operator may still count on it. */
  get missesALoss() {
    const { knownUntil } = this.#world;
    return [...this.#facts].some(
      ([fact, { value, since }]) => fact.startsWith("volume") && !value && since >= knownUntil,
    );
  }

  isUp(name: string) {
    const { pods } = this.#world;
    const agent = this.#world.agent(name);
    return agent !== undefined && !isDeleted(pods.get(name)!) && agent.isUp;
  }

  /** As of the last look, which is before what the operator has written since. */
  wasUp(name: string) {
    return this.#facts.get(`up ${name}`)?.value === true;
  }

  /** Whether the data on this PVC can be used, and will stay. */
  isIntact(name: string) {
    const { claims } = this.#world;
    const claim = claims.get(name);
    const wal = claim?.metadata.annotations?.["howdah.dev/wal-claim"];
    return [claim, ...(wal ? [claims.get(wal)] : [])].every((each) => each && !isDeleted(each));
  }

  /** Whether any spec that the operator may still go by says so. */
  wasAsked(says: (spec: ClusterSpec) => unknown) {
    const { knownUntil } = this.#world;
    return [...this.#specs].some(([spec, until]) => until >= knownUntil && says(spec));
  }

  /** The operations that the operator may still take to be open. */
  open(says: (spec: OperationSpec) => unknown) {
    const { knownUntil } = this.#world;
    return [...this.#operations.values()]
      .filter(({ operation, openAt }) => openAt >= knownUntil && says(operation.spec))
      .map(({ operation }) => operation);
  }

  /** What of this spec the member lacks, and so which way of restarting it is called for. */
  lacks({ name, pod, postgres, volume }: Agent, spec: ClusterSpec) {
    const { image, resources } = pod.spec!.containers[0]!;
    const claim = this.#world.claims.get(name);
    const wantedImage = spec.postgres.image ?? `postgres:${volume.data?.history.version}`;
    const { className = claim?.spec?.storageClassName, wal, size } = spec.storage;
    const capacity = Number.parseInt(String(claim?.status?.capacity?.storage));
    return {
      parameter: postgres !== undefined && postgres.parameter !== spec.postgres.parameters?.[PARAMETER],
      pod: image !== wantedImage || resources?.requests?.cpu !== spec.resources?.requests?.cpu,
      volume:
        !this.isIntact(name) ||
        className !== claim?.spec?.storageClassName ||
        capacity > Number.parseInt(String(size)) ||
        (wal !== undefined) !== (this.#world.claims.get(`${name}-wal`) !== undefined),
    };
  }
}
