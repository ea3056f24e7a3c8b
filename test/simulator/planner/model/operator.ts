// The production operator, from its snapshot on, with caches that lag and a client whose writes fail.
import { pgBackups, pgClusters, pgOperations } from "../../../../src/api/kinds.ts";
import { copyCredentialsName } from "../../../../src/api/names.ts";
import { DEFAULT_MAX_ROLLOUTS } from "../../../../src/api/operator-pod.ts";
import {
  endpointSlices,
  events,
  nodes,
  pods,
  type Event,
  type KubeObject,
  type Resource,
} from "../../../../src/api/resources.ts";
import { secretData } from "../../../../src/api/secret-data.ts";
import type { DeleteOptions, Ref, Selection, WriteOptions } from "../../../../src/drivers/kubernetes/client.ts";
import { ApiError, NoAnswer } from "../../../../src/drivers/kubernetes/errors.ts";
import type { Context } from "../../../../src/operator/context.ts";
import { actOn } from "../../../../src/operator/reconcile.ts";
import { trimPod } from "../../../../src/operator/trim.ts";
import { RolloutSlots } from "../../../../src/operator/rollout-slots.ts";
import { ownedKinds, type Credentials, type OwnedObjects, type Snapshot } from "../../../../src/rules/plan/snapshot.ts";
import { Cache } from "./api-server.ts";
import { CLUSTER, type World } from "./world.ts";

export const SOURCE_SECRET = "source";

const REFERENCED = {
  secrets: [{ metadata: { name: SOURCE_SECRET }, data: secretData({ username: "replicator", password: "secret" }) }],
  configMaps: [],
};

/** Real keys take randomness and time, and no decision depends on what is in them. */
const CREDENTIALS: Credentials = {
  tls: { ca: "", certificate: "", key: "" },
  sql: { roles: [], databases: [] },
  secrets: { [copyCredentialsName(CLUSTER)]: { type: "Opaque", texts: { token: "token", "tls.crt": "" } } },
  problems: [],
  renewAt: Infinity,
};

/** Each pass changes the caches, which starts the next. So many fit into one step of time. */
const PASSES_PER_STEP = 3;

/** One write that has landed. Nothing is `after` a deletion that took effect at once. */
export interface Written {
  resource: Resource<KubeObject>;
  before?: KubeObject;
  after?: KubeObject;
}

export interface Observer {
  onWrite(written: Written): void;
}

class Crash extends Error {}

const matches = ({ metadata: { labels = {} } }: KubeObject, selector = "") =>
  selector.split(",").every((term) => {
    const [key = "", value] = term.split("=");
    if (key.startsWith("!")) return !(key.slice(1) in labels);
    return value === undefined ? key === "" || key in labels : labels[key] === value;
  });

export class Operator {
  /** How many more writes it lives for. */
  writesLeft = Infinity;
  /** How many writes each successor lives for. */
  lifespan = Infinity;
  /** The chance that a write conflicts, or gets no answer whether or not it has landed. */
  flakiness = 0;
  lastWriteAt = 0;
  lives = 0;

  readonly #world: World;
  readonly #observer: Observer;
  #process?: { context: Context; caches: Map<string, Cache<KubeObject>> };
  #wakeAt = 0;

  constructor(world: World, observer: Observer) {
    this.#world = world;
    this.#observer = observer;
  }

  /** Makes it look now, though nothing has changed. */
  nudge() {
    this.#wakeAt = 0;
  }

  async step() {
    const world = this.#world;
    for (let pass = 0; pass < PASSES_PER_STEP; pass++) {
      const { context, caches } = (this.#process ??= this.#start());
      for (const [kind, cache] of caches) {
        if (!world.has(`stale ${kind}`) && (pass === 0 || world.random.chance(0.7))) cache.catchUp();
      }
      if (world.now < this.#wakeAt || !(await this.#pass(context))) return;
    }
  }

  /** Answers whether another may follow at once. */
  async #pass(context: Context) {
    const world = this.#world;
    const snapshot = this.#snapshot();
    this.#wakeAt = Infinity;
    try {
      const { afterMs = Infinity, refused } = await actOn(context, `test/${CLUSTER}`, snapshot);
      this.#wakeAt = Math.min(this.#wakeAt, world.now + afterMs);
      world.isStatusOwed = false;
      return !refused;
    } catch (error) {
      this.#wakeAt = 0;
      world.isStatusOwed ||= error instanceof Crash;
      if (error instanceof Crash) this.#process = undefined;
      else if (!(error instanceof ApiError || error instanceof NoAnswer)) throw error;
      world.log?.("operator", error instanceof Crash ? "crashes" : `gives up a pass: ${error.message}`);
      return error instanceof Crash;
    }
  }

  #cache<T extends KubeObject>({ kind }: Resource<T>) {
    return this.#process!.caches.get(kind) as unknown as Cache<T>;
  }

  #snapshot(): Snapshot {
    const owned = Object.entries(ownedKinds).map(([kind, resource]) => [kind, this.#cache(resource).list()]);
    return {
      now: this.#world.now,
      cluster: this.#cache(pgClusters).get({ name: CLUSTER })!,
      objects: Object.fromEntries(owned) as OwnedObjects,
      slices: this.#cache(endpointSlices).list(),
      nodes: this.#cache(nodes).list(),
      operations: this.#cache(pgOperations).list(),
      backups: this.#cache(pgBackups).list(),
      installation: { ...this.#world.installation },
      credentials: CREDENTIALS,
      referenced: REFERENCED,
    };
  }

  #start() {
    if (this.lives++ > 0) this.writesLeft = this.lifespan;
    const caches = new Map<string, Cache<KubeObject>>();
    const watch = (resource: Resource<KubeObject>) => {
      const trim = resource === pods ? trimPod : undefined;
      // The pass after a write of the cluster's status finds nothing to do, and would be a third of all.
      const onChange = (current?: KubeObject, previous?: KubeObject) => {
        if (resource !== pgClusters || current?.metadata.generation !== previous?.metadata.generation) this.nudge();
      };
      const cache = new Cache<KubeObject>(this.#world.api.of(resource), onChange, trim);
      caches.set(resource.kind, cache);
      return cache;
    };
    watch(nodes);
    watch(endpointSlices);
    const ignore = () => undefined;
    const context = {
      client: this.#client(),
      caches: {
        ...{ clusters: watch(pgClusters), operations: watch(pgOperations), backups: watch(pgBackups) },
        owned: Object.fromEntries(Object.entries(ownedKinds).map(([kind, resource]) => [kind, watch(resource)])),
      },
      log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
      mayWrite: () => true,
      monitors: { reconcile: ignore },
      secretCopies: { reconcile: () => ({ problems: [], current: [], lookAgainAt: Infinity }) },
      slots: new RolloutSlots(DEFAULT_MAX_ROLLOUTS),
    };
    return { caches, context: context as unknown as Context };
  }

  #client() {
    const { api, log } = this.#world;
    type Kind = Resource<KubeObject>;
    // An answer is what has been through JSON.
    const sent = <T>(body: T) => JSON.parse(JSON.stringify(body)) as T;
    return {
      get: async (kind: Kind, { name }: Ref) => api.of(kind).get(name),
      list: async (kind: Kind, { labelSelector }: Selection) => ({
        items: api
          .of(kind)
          .list()
          .filter((object) => matches(object, labelSelector)),
      }),
      create: async (kind: Kind, object: KubeObject, options?: WriteOptions) => {
        const { name } = object.metadata;
        if (kind === events) return log?.("operator", (object as Event).message!);
        if (options?.dryRun) return (this.#admit(kind), sent(object));
        return this.#write(kind, name, () => api.of(kind).create(sent(object)));
      },
      patch: async (kind: Kind, { name }: Ref, patch: object) =>
        this.#write(kind, name, () => api.of(kind).patch(name, sent(patch))),
      // Only statuses are replaced, and the rest of such an object is as it was read.
      replace: async (kind: Kind, object: KubeObject & { status: object }) =>
        this.#write(kind, object.metadata.name, () =>
          api.of(kind).replace({ ...object, status: sent(object.status) } as KubeObject),
        ),
      delete: async (kind: Kind, { name }: Ref, { preconditions }: DeleteOptions = {}) =>
        this.#write(kind, name, () => api.of(kind).get(name) && api.of(kind).delete(name, preconditions), "delete"),
    };
  }

  #admit({ kind }: Resource<KubeObject>) {
    if (this.#world.has(`refused ${kind}`)) throw new ApiError(403, "a policy forbids it");
  }

  #write<T>(resource: Resource<KubeObject>, name: string, write: () => T, verb = "write"): T {
    const world = this.#world;
    const store = world.api.of(resource);
    if (this.writesLeft <= 0) throw new Crash();
    // A quota or a policy for pods stands only in the way of new ones.
    if (resource !== pods || (verb === "write" && !store.get(name))) this.#admit(resource);
    const mishap = world.random.chance(this.flakiness) && world.random.pick(["conflict", "lost", "unanswered"]);
    if (mishap === "conflict") throw new ApiError(409, `${name} has been modified`);
    if (mishap === "lost") throw new NoAnswer(`no answer about ${name}`);

    const before = store.get(name);
    const answer = write();
    this.writesLeft--;
    this.lastWriteAt = world.now;
    if (verb === "delete") world.log?.("operator", `deletes ${resource.kind} ${name}`);
    this.#observer.onWrite({ resource, before, after: store.get(name) });
    if (mishap) throw new NoAnswer(`no answer about ${name}`);
    return answer;
  }
}
