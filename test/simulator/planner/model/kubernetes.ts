// The scheduler, the kubelets, the node controller, and a provisioner of volumes that cannot leave their nodes.
import { labels } from "../../../../src/api/names.ts";
import { budgets, nodes, type Claim, type Node, type Pod } from "../../../../src/api/resources.ts";
import { allows } from "../../../planner/affinity.ts";
import { Agent } from "./agent.ts";
import { isDeleted } from "./api-server.ts";
import { Volume } from "./data.ts";
import { Job } from "./job.ts";
import type { World } from "./world.ts";

/** A spec that asks for one of these is accepted, and its pods never run. */
export const IMPOSSIBLE = { cpu: "1000", image: "postgres:missing", className: "standrad" };

const NODES = 8;
const NOT_READY_AFTER_MS = 40_000;
const EVICTED_AFTER_MS = 300_000;
const SELECTED_NODE = "volume.kubernetes.io/selected-node";

/** What runs in a pod's main container. */
export interface Program {
  readonly ready: boolean;
  /** Answers whether it has exited, which it does only once its pod is `ending`. */
  step(ending: boolean): boolean;
  report?(): void;
}

interface Container {
  startsAt: number;
  startedAt?: string;
  crashedAt?: string;
  restarts: number;
  program?: Program;
  /** What the pod's status was last made from. */
  posted?: string;
}

const copyServer: Program = { ready: true, step: (ending) => ending };

export const claimsOf = (pod: Pod) =>
  pod.spec!.volumes!.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);

const isReady = ({ status }: Pod | Node) =>
  status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;

export const componentOf = ({ metadata }: Pod | Claim) => metadata.labels?.[labels.component];

export class Kubernetes {
  /** By the name of the PVC. */
  readonly volumes = new Map<string, Volume>();
  /** By node, since when it has had no power. */
  readonly off = new Map<string, number>();
  readonly #containers = new Map<string, Container>();
  readonly #world: World;
  readonly #nodes;

  constructor(world: World) {
    this.#world = world;
    this.#nodes = world.api.of(nodes);
    for (let number = 1; number <= NODES; number++) {
      const name = `node-${number}`;
      this.#nodes.create({ metadata: { name, labels: { "kubernetes.io/hostname": name } } });
    }
  }

  program(pod: string) {
    return this.#containers.get(pod)?.program;
  }

  programs() {
    return [...this.#containers.values()].map(({ program }) => program).filter((each) => each !== undefined);
  }

  crash(pod: string, restartsInMs: number) {
    const container = this.#containers.get(pod);
    if (!container?.program) return;
    const { now, time } = this.#world;
    Object.assign(container, { program: undefined, crashedAt: time, startsAt: now + restartsInMs });
    container.restarts++;
  }

  /** Returns the function that turns it on again. */
  powerOff(node: string) {
    this.off.set(node, this.#world.now);
    for (const { metadata } of this.podsOn(node)) this.crash(metadata.name, 0);
    return () => void this.off.delete(node);
  }

  /** As a person does with a node that is gone for good. Its pods are collected, and its volumes stay. */
  deleteNode(node: string) {
    for (const pod of this.podsOn(node)) this.#removePod(pod);
    this.#nodes.remove(node);
  }

  podsOn(node: string) {
    return this.#world.pods.list().filter(({ spec }) => spec?.nodeName === node);
  }

  isCordoned(node: string) {
    return this.#nodes.get(node)?.spec?.unschedulable === true;
  }

  cordon(node: string, unschedulable: boolean) {
    if (this.#nodes.get(node)) this.#nodes.patch(node, { spec: { unschedulable } });
  }

  step() {
    const { pods, claims } = this.#world;
    for (const node of this.#nodes.list()) this.#watchNode(node);
    for (const pod of pods.list()) {
      if (!pod.spec!.nodeName) this.#schedule(pod);
      else if (!this.off.has(pod.spec!.nodeName)) this.#run(pod);
    }
    for (const claim of claims.list()) this.#reconcileClaim(claim);
  }

  #watchNode(node: Node) {
    const { now, time, pods } = this.#world;
    const { name } = node.metadata;
    const silence = now - (this.off.get(name) ?? now);
    const reports = silence < NOT_READY_AFTER_MS && (isReady(node) || !this.off.has(name));
    if (reports !== isReady(node)) {
      const conditions = [{ type: "Ready", status: reports ? "True" : "Unknown", lastTransitionTime: time }];
      this.#nodes.patch(name, { status: { conditions } });
      for (const { metadata } of reports ? [] : this.podsOn(name)) {
        pods.patch(metadata.name, { status: { conditions: [{ ...conditions[0], status: "False" }] } });
        if (this.#containers.has(metadata.name)) this.#containers.get(metadata.name)!.posted = undefined;
      }
    }
    if (silence >= NOT_READY_AFTER_MS + EVICTED_AFTER_MS) {
      for (const { metadata } of this.podsOn(name)) pods.delete(metadata.name);
    }
    if (node.spec?.unschedulable) for (const pod of this.podsOn(name)) this.#evict(pod);
  }

  /** A cordoned node is being drained, as fast as the budget allows. */
  #evict(pod: Pod) {
    const { api, pods, random } = this.#world;
    if (isDeleted(pod) || !random.chance(0.3)) return;
    const [budget] = api.of(budgets).list();
    const selector = Object.entries(budget?.spec?.selector?.matchLabels ?? {});
    const counts = (each: Pod) =>
      isReady(each) && !isDeleted(each) && selector.every(([key, value]) => each.metadata.labels?.[key] === value);
    if (counts(pod) && pods.list().filter(counts).length <= Number(budget?.spec?.minAvailable ?? 0)) return;
    this.#world.log?.("kubernetes", `evicts ${pod.metadata.name}`);
    pods.delete(pod.metadata.name);
  }

  #schedule(pod: Pod) {
    const { pods, claims, time } = this.#world;
    const own = claimsOf(pod).map((name) => claims.get(name));
    const node = this.#nodeFor(pod, own);
    if (!node) {
      const message = "no node fits";
      const conditions = [{ type: "PodScheduled", status: "False", message, lastTransitionTime: time }];
      if (!pod.status?.conditions) pods.patch(pod.metadata.name, { status: { phase: "Pending", conditions } });
      return;
    }
    for (const { metadata, spec } of own as Claim[]) {
      const { name, uid, annotations } = metadata;
      if (!annotations?.[SELECTED_NODE]) claims.patch(name, { metadata: { annotations: { [SELECTED_NODE]: node } } });
      if (this.volumes.has(name)) continue;
      // The volume is made first, which takes a node that runs.
      if (this.off.has(node)) return;
      this.volumes.set(name, new Volume(node));
      claims.patch(name, {
        spec: { volumeName: uid },
        status: { phase: "Bound", capacity: spec!.resources!.requests },
      });
    }
    pods.patch(pod.metadata.name, { spec: { nodeName: node }, status: { phase: "Pending", conditions: null } });
  }

  #nodeFor(pod: Pod, own: (Claim | undefined)[]) {
    const isUsable = (claim?: Claim) =>
      claim && !isDeleted(claim) && claim.spec?.storageClassName !== IMPOSSIBLE.className;
    if (!own.every(isUsable) || pod.spec!.containers[0]!.resources?.requests?.cpu === IMPOSSIBLE.cpu) return undefined;
    const chosen = own.map((claim) => claim?.metadata.annotations?.[SELECTED_NODE]).find(Boolean);
    const crowd = ({ metadata }: Node) =>
      this.podsOn(metadata.name).filter((other) => componentOf(other) === componentOf(pod)).length;
    const fitting = this.#nodes
      .list()
      .filter((node) => isReady(node) && !node.spec?.unschedulable && allows(pod, node))
      .filter(({ metadata }) => metadata.name === (chosen ?? metadata.name));
    const emptiest = fitting.filter((node) => crowd(node) === Math.min(...fitting.map(crowd)));
    return this.#world.random.pick(emptiest)?.metadata.name;
  }

  #run(pod: Pod) {
    const world = this.#world;
    const { name } = pod.metadata;
    if (!this.#containers.has(name)) this.#containers.set(name, { startsAt: world.within(0, 8), restarts: 0 });
    const container = this.#containers.get(name)!;
    const pulls = pod.spec!.containers[0]!.image !== IMPOSSIBLE.image;
    if (!container.program && pulls && !isDeleted(pod) && world.now >= container.startsAt)
      Object.assign(container, { program: this.#launch(pod), startedAt: world.time });

    if (container.program?.step(isDeleted(pod))) this.crash(name, Infinity);
    if (isDeleted(pod) && !container.program && !world.has(`held ${name}`)) return this.#removePod(pod);
    this.#post(pod, container, pulls);
  }

  #launch(pod: Pod): Program {
    if (componentOf(pod) === "repository") return copyServer;
    const volume = this.volumes.get(claimsOf(pod)[0]!)!;
    return componentOf(pod) === "job" ? new Job(this.#world, pod, volume) : new Agent(this.#world, pod, volume);
  }

  #post(pod: Pod, container: Container, pulls: boolean) {
    const { program, startedAt, crashedAt, restarts } = container;
    const ready = program?.ready ?? false;
    const posted = `${program && startedAt} ${ready} ${restarts}`;
    if (container.posted === posted) return;
    container.posted = posted;

    const ended = crashedAt && { terminated: { exitCode: 137, finishedAt: crashedAt } };
    const waiting = { waiting: { reason: pulls ? "ContainerCreating" : "ImagePullBackOff" } };
    const state = program ? { running: { startedAt } } : (ended ?? waiting);
    const { name, image } = pod.spec!.containers[0]!;
    const since = ready === isReady(pod) ? pod.status?.conditions?.[0]?.lastTransitionTime : undefined;
    this.#world.pods.patch(pod.metadata.name, {
      status: {
        phase: startedAt ? "Running" : "Pending",
        conditions: [
          { type: "Ready", status: ready ? "True" : "False", lastTransitionTime: since ?? this.#world.time },
        ],
        containerStatuses: [{ name, image, imageID: "", ready, restartCount: restarts, state, lastState: ended }],
      },
    });
  }

  #removePod({ metadata: { name } }: Pod) {
    this.#containers.delete(name);
    this.#world.pods.remove(name);
  }

  #reconcileClaim(claim: Claim) {
    const { pods, claims, random } = this.#world;
    const { name } = claim.metadata;
    const { requests } = claim.spec!.resources!;
    if (isDeleted(claim)) {
      if (pods.list().some((pod) => pod.spec!.nodeName && claimsOf(pod).includes(name))) return;
      this.volumes.delete(name);
      claims.remove(name);
    } else if (claim.status && claim.status.capacity?.storage !== requests?.storage && random.chance(0.3)) {
      claims.patch(name, { status: { capacity: requests } });
    }
  }
}
