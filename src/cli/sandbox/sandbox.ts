import type { ChildProcess, SpawnOptions } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, rmdir, symlink, writeFile } from "node:fs/promises";
import { allOf } from "../../drivers/system/lanes.ts";
import { locked } from "../image/cache.ts";
import { howdahImage } from "../image/howdah.ts";
import type { Image } from "../image/oci.ts";
import { DEBIAN_MAJOR, POSTGRES_REPOSITORY, postgresImage } from "../image/postgres.ts";
import { attempt, exec, type Argv, type ExecOptions, type Exit } from "../../drivers/system/programs.ts";
import { step } from "../image/progress.ts";
import { bundlePath } from "../image/shipped.ts";
import { awaitCluster, restartControllers, startApi, startControllers, stopApi } from "./control-plane.ts";
import { ensureCredentials } from "./credentials.ts";
import type { Fault, HubFault, NodeFault } from "./faults.ts";
import { Hub } from "./hub.ts";
import { listImage, pauseImage, syncImages } from "./images.ts";
import { Layout, MAX_NODES, NODE_NUMBERS, STATE_ROOT } from "./layout.ts";
import { mountsOf } from "./mounts.ts";
import { DEFAULT_NAME, NAME_VARIABLE } from "./name.ts";
import { Node } from "./node.ts";
import { Pool } from "./pool.ts";
import { missingPrerequisite } from "./prerequisites.ts";
import { podProcessesAmong, type PodProcess } from "./processes.ts";
import { inside, spawnInside } from "./run.ts";
import { publishS3, startS3, stopS3 } from "./s3.ts";
import { fetchTools } from "./tools.ts";
import { parseKubernetesVersion, type KubernetesVersion } from "./versions.ts";

export { missingPrerequisite };

const DEFAULT_NODES = 3;

const NODE_FAULTS = {
  "power-off": (node) => node.powerOff(),
  "power-on": (node) => node.powerOn(),
  freeze: (node) => node.freeze(),
  thaw: (node) => node.thaw(),
  isolate: (node) => node.isolate(),
  rejoin: (node) => node.rejoin(),
  "restart-kubelet": (node) => node.restartKubelet(),
} satisfies Record<NodeFault, (node: Node) => void | Promise<void>>;

const HUB_FAULTS = { "stop-api": stopApi, "start-api": startApi, "stop-s3": stopS3, "start-s3": startS3 };
const isHubFault = (verb: string): verb is HubFault => verb in HUB_FAULTS;

export interface UpOptions {
  /** Defaults to as many as the sandbox has, or three for a new one. */
  nodes?: number;
  /** Whether to install the operator. Defaults to true. */
  operator?: boolean;
  /** Whether a new sandbox has IPv6 addresses in place of IPv4. */
  ipv6?: boolean;
  /** Such as 1.30. Defaults to the version that the sandbox has, or the newest for a new one. */
  kubernetes?: string;
}

/** A real Kubernetes cluster in Linux namespaces. It keeps no state in this object, and outlives this process. */
export class Sandbox {
  readonly name: string;
  readonly #layout: Layout;
  readonly #hub: Hub;
  readonly #pool: Pool;

  constructor(name = process.env[NAME_VARIABLE] || DEFAULT_NAME) {
    this.name = name;
    this.#layout = new Layout(name);
    this.#hub = new Hub(this.#layout);
    this.#pool = new Pool(this.#layout);
  }

  /** The path of an administrator's kubeconfig. Its server can be reached only from inside `run`. */
  get kubeconfig(): string {
    return this.#layout.path("kubeconfig");
  }

  /** The names of all nodes, on or off. */
  get nodes(): string[] {
    return this.#nodes.map(({ name }) => name);
  }

  isUp(): boolean {
    return this.#hub.isUp;
  }

  /** Brings the sandbox to a healthy, current state from any other, and touches only what is not. */
  async up(options: UpOptions = {}): Promise<void> {
    const { nodes = this.nodes.length || DEFAULT_NODES, operator = true, ipv6 } = options;
    const kubernetes = options.kubernetes === undefined ? undefined : parseKubernetesVersion(options.kubernetes);
    const missing = missingPrerequisite();
    if (missing) throw new Error(missing);
    this.#checkSize(nodes);
    if (existsSync(this.#layout.path("n1/volumes"))) {
      throw new Error(
        `The sandbox ${this.name} has the volumes of an earlier version. Run ${this.#layout.command("down")} first.`,
      );
    }

    await this.#locked("up", async () => {
      if (ipv6) await this.#chooseIpv6();
      if (kubernetes) await this.#chooseKubernetes(kubernetes);
      await this.#prepare(await fetchTools(this.#layout.kubernetes), nodes);
      await listImage(this.#layout, await pauseImage());
      const postgres = postgresImage(DEBIAN_MAJOR);
      const howdah = operator ? howdahImage() : undefined;
      await allOf([step("Starting Kubernetes", () => this.#start()), postgres, Promise.resolve(howdah)]);

      await this.loadImage(await postgres);
      if (howdah) await this.#installOperator(await howdah);
    });
  }

  /** Removes all of the sandbox but the cache, from any state. */
  async down(): Promise<void> {
    requireRoot();
    await this.#locked("up", async () => {
      await this.#halt();
      const state = this.#layout.path();
      const mount = mountsOf("self").find(({ path }) => `${path}/`.startsWith(`${state}/`));
      if (mount) throw new Error(`Something is mounted at ${mount.path}. Unmount it, and take the sandbox down again.`);
      await exec(["rm", "--recursive", "--force", "--one-file-system", state]);
      // Fails, as it should, while another sandbox exists.
      await rmdir(STATE_ROOT).catch(() => undefined);
    });
  }

  /** Runs a command where cluster DNS and Services work, and captures its output whatever its exit status. */
  async run(command: Argv, options: ExecOptions = {}): Promise<Exit> {
    this.#requireUp();
    const { argv, env } = inside(this.#hub, command, options.env ?? process.env);
    return attempt(argv, { ...options, env });
  }

  /** Like `run`, for a caller that wants the process itself. */
  spawn(command: Argv, options: SpawnOptions = {}): ChildProcess {
    this.#requireUp();
    return spawnInside(this.#hub, command, options);
  }

  /** Runs a command that must succeed in a node's namespaces, even a frozen node's, and returns its output. */
  async onNode(node: string, argv: Argv, options?: ExecOptions): Promise<string> {
    return this.#node(node).exec(argv, options);
  }

  /** The processes of all pods on a node, even a frozen one. A node that is off has none. */
  podProcesses(node: string): PodProcess[] {
    return podProcessesAmong(this.#node(node).cgroup.allPids);
  }

  /** Causes or ends a fault. Doing so twice is the same as once. */
  async fault(verb: Fault, node?: string): Promise<void> {
    if (isHubFault(verb)) {
      if (node !== undefined) throw new Error(`${verb} takes no node: that server does not run on one.`);
      this.#requireUp();
      return this.#locked(verb.endsWith("s3") ? "s3" : "api", () => HUB_FAULTS[verb](this.#hub));
    }
    if (node === undefined) throw new Error(`${verb} needs a node, as in ${this.#layout.command(`fault ${verb} n1`)}.`);
    const target = this.#node(node);
    return this.#locked(node, async () => NODE_FAULTS[verb](target));
  }

  /** Ends the back-off in which an outage of the API server leaves Kubernetes' own controllers. */
  restartControllers(): Promise<void> {
    return this.#locked("api", () => restartControllers(this.#hub));
  }

  /** Blocks every write to a PersistentVolume, as a hung disk does. */
  async freezeVolume(node: string, volume: string): Promise<void> {
    const { volumes, pid } = this.#node(node);
    await volumes.freeze(pid, volume);
  }

  async thawVolume(node: string, volume: string): Promise<void> {
    const { volumes, pid } = this.#node(node);
    await volumes.thaw(pid, volume);
  }

  /** Builds and loads `sandbox.local/postgres:TAG`, and returns that name. */
  async image(tag: string): Promise<string> {
    this.#requireUp();
    const image = await postgresImage(tag);
    await this.loadImage(image);
    return image.reference;
  }

  /** Puts an image on every node. One that is off or frozen gets it when it comes back. */
  async loadImage(image: Image): Promise<void> {
    this.#requireUp();
    await listImage(this.#layout, image);
    await allOf(this.#nodes.filter((node) => node.isRunning).map(syncImages));
  }

  #checkSize(nodes: number): void {
    if (!Number.isInteger(nodes) || nodes < 1 || nodes > MAX_NODES) {
      throw new Error(`A sandbox has from 1 to ${MAX_NODES} nodes.`);
    }
    if (nodes < this.nodes.length) {
      const down = this.#layout.command("down");
      throw new Error(`The sandbox ${this.name} has ${this.nodes.length} nodes and cannot shrink. Run ${down} first.`);
    }
  }

  async #chooseIpv6(): Promise<void> {
    const layout = this.#layout;
    if (layout.network.family === "IPv4" && this.nodes.length > 0) {
      throw new Error(`The sandbox ${this.name} has IPv4 addresses. Run ${layout.command("down")} first.`);
    }
    await mkdir(layout.path(), { recursive: true, mode: 0o700 });
    await writeFile(layout.ipv6Mark, "");
  }

  async #chooseKubernetes(version: KubernetesVersion): Promise<void> {
    const layout = this.#layout;
    if (layout.kubernetes !== version && this.nodes.length > 0) {
      const has = `The sandbox ${this.name} has Kubernetes ${layout.kubernetes}`;
      throw new Error(`${has}. Run ${layout.command("down")} first, or give another sandbox's name.`);
    }
    await mkdir(layout.path(), { recursive: true, mode: 0o700 });
    await writeFile(layout.kubernetesMark, version);
  }

  async #prepare(tools: string, nodes: number): Promise<void> {
    const layout = this.#layout;
    await mkdir(layout.path(), { recursive: true, mode: 0o700 });
    await mkdir(layout.path("bin"), { recursive: true });
    await relink(tools, layout.path("tools"));
    for (const name of ["howdah", "kubectl-howdah"]) await relink(bundlePath("howdah.js"), layout.path("bin", name));
    for (const { name } of this.#slots.slice(0, nodes)) await mkdir(layout.path(name), { recursive: true });
    await ensureCredentials(layout);
  }

  async #start(): Promise<void> {
    const hub = this.#hub;
    if (!hub.isUp || !this.#pool.isOpen) {
      // Whatever has outlived the hub has lost its network, and the provisioner needs the pool.
      await this.#halt();
      await allOf([hub.start(), this.#pool.open()]);
    }
    await this.#locked("api", () => startApi(hub));
    const nodes = this.#nodes.map((node) => this.#locked(node.name, () => heal(node)));
    await allOf([startControllers(hub), this.#locked("s3", () => startS3(hub)), publishS3(hub), ...nodes]);
    await awaitCluster(hub, this.nodes);
  }

  async #halt(): Promise<void> {
    await this.#hub.cgroup.child("provisioner").destroy();
    // A frozen volume outlives every process, and is found only through the pool.
    if ((await this.#pool.file.devices()).length > 0) await this.#pool.open();
    await allOf(this.#slots.map((node) => node.destroy()));
    await this.#layout.cgroup.destroy();
    await this.#pool.file.released();
  }

  async #installOperator(image: Image): Promise<void> {
    await this.loadImage(image);
    const images = ["--image", image.reference, "--postgres-image", `${POSTGRES_REPOSITORY}:{major}`];
    await step("Installing the operator", async () => {
      const { status, stderr } = await this.run(["howdah", "install", ...images, "--wait"]);
      if (status !== 0) throw new Error(`The operator could not be installed: ${stderr.trim()}`);
    });
  }

  #requireUp(): void {
    requireRoot();
    if (!this.isUp()) throw new Error(`The sandbox ${this.name} is not up. Run ${this.#layout.command("up")}.`);
  }

  /** Every node that a sandbox could have. */
  get #slots(): Node[] {
    return NODE_NUMBERS.map((number) => new Node(this.#hub, number));
  }

  get #nodes(): Node[] {
    return this.#slots.filter((node) => node.exists);
  }

  #node(name: string): Node {
    this.#requireUp();
    const node = this.#nodes.find((candidate) => candidate.name === name);
    if (node) return node;
    throw new Error(`The sandbox ${this.name} has no node "${name}". Its nodes are ${this.nodes.join(", ")}.`);
  }

  #locked(part: string, work: () => Promise<void>): Promise<void> {
    return locked(`sandbox.${this.name}.${part}`, work);
  }
}

async function heal(node: Node): Promise<void> {
  node.cgroup.freeze(false);
  await node.powerOn();
  await node.rejoin();
  await node.volumes.thawAll(node.pid);
}

function requireRoot(): void {
  if (process.getuid?.() !== 0) throw new Error(missingPrerequisite());
}

async function relink(target: string, path: string): Promise<void> {
  await rm(`${path}.new`, { force: true });
  await symlink(target, `${path}.new`);
  await rename(`${path}.new`, path);
}
