import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { attempt, exec, type Argv, type ExecOptions } from "../../drivers/system/programs.ts";
import type { Cgroup } from "./cgroup.ts";
import { containerd, kubelet, KUBELET_READY_URL, kubeProxy } from "./components.ts";
import { ensureDaemon, httpProbe, launch, type Site } from "./daemon.ts";
import { BRIDGE, type Hub } from "./hub.ts";
import { syncImages } from "./images.ts";
import { macAddress, NODE_NUMBERS, nodeName, type Layout } from "./layout.ts";
import { Volumes } from "./volumes.ts";
import { waitFor } from "./wait.ts";

const NAMESPACES = ["--net", "--mount", "--uts", "--ipc", "--cgroup", "--pid"];
const BOOTED = "/run/howdah-node-booted";

/** The kubelet insists on these machine-wide settings. It is shown private files that already have them. */
const KUBELET_SETTINGS = {
  "vm/overcommit_memory": 1,
  "vm/panic_on_oom": 0,
  "kernel/panic": 10,
  "kernel/panic_on_oops": 1,
  "kernel/keys/root_maxkeys": 1_000_000,
  "kernel/keys/root_maxbytes": 25_000_000,
};

/** Looking for duplicates would hold up each new address for a second. */
const IPV6_SETTINGS = ["all.forwarding=1", "default.accept_dad=0", "eth0.accept_dad=0"].map(
  (each) => `net.ipv6.conf.${each}`,
);

/** One machine of the cluster: a set of namespaces, with a cgroup as its power switch. */
export class Node implements Site {
  readonly layout: Layout;
  readonly name: string;
  readonly prefix: string;
  readonly cgroup: Cgroup;
  readonly volumes: Volumes;
  readonly #hub: Hub;
  readonly #number: number;

  constructor(hub: Hub, number: number) {
    this.#hub = hub;
    this.#number = number;
    this.layout = hub.layout;
    this.name = nodeName(number);
    this.prefix = `${this.name}-`;
    this.cgroup = this.layout.cgroup.child(this.name);
    this.volumes = new Volumes(this.layout, this.name);
  }

  /** Whether the sandbox has this node, on or off. */
  get exists(): boolean {
    return existsSync(this.layout.path(this.name));
  }

  get isOn(): boolean {
    return this.#init !== undefined && existsSync(`/proc/${this.#init}/root${BOOTED}`);
  }

  get isRunning(): boolean {
    return this.isOn && !this.cgroup.frozen;
  }

  /** The node's first process, by its id on the machine. */
  get pid(): number {
    return this.#requireOn();
  }

  get #init(): number | undefined {
    return this.cgroup.child("init").pidOf("tini");
  }

  enter(argv: Argv): Argv {
    return ["nsenter", "--target", String(this.pid), ...NAMESPACES, ...argv];
  }

  exec(argv: Argv, options?: ExecOptions): Promise<string> {
    return exec(this.enter(argv), { env: this.layout.environment, ...options });
  }

  /** Boots the node if it is off, and starts whatever is missing on it. */
  async powerOn(): Promise<void> {
    if (!this.isOn) await this.#boot();
    if (this.cgroup.frozen) return;

    await ensureDaemon(this, containerd(this.layout, this.#number));
    await this.#await("containerd", ["ctr", "--connect-timeout", "1s", "version"]);
    await syncImages(this);
    await ensureDaemon(this, kubeProxy(this.layout, this.#number));
    await this.#startKubelet();
  }

  /** The link goes first, so that peers meet silence and not a reset. No process lives to see its disk fail. */
  async powerOff(): Promise<void> {
    await this.#unplug();
    if (this.isOn) {
      this.cgroup.freeze(true);
      await this.volumes.cutPower(this.pid).catch((error: unknown) => {
        this.cgroup.freeze(false);
        throw error;
      });
    } else {
      await this.volumes.rescue();
    }
    await this.cgroup.destroy();
    await this.volumes.allReleased();
  }

  /** Ends the node from any state, with no need for the hub or the tools. */
  async destroy(): Promise<void> {
    await this.volumes.rescue();
    await this.cgroup.destroy();
    await this.volumes.allReleased();
  }

  freeze(): void {
    this.#requireOn();
    this.cgroup.freeze(true);
  }

  async thaw(): Promise<void> {
    if (!this.isOn) return;
    this.cgroup.freeze(false);
    await syncImages(this);
  }

  async isolate(): Promise<void> {
    this.#requireOn();
    await this.#hub.exec(["ip", "link", "set", this.name, "nomaster"]);
  }

  async rejoin(): Promise<void> {
    if (this.isOn) await this.#hub.exec(["ip", "link", "set", this.name, "master", BRIDGE]);
  }

  async restartKubelet(): Promise<void> {
    this.#requireOn();
    if (this.cgroup.frozen) {
      throw new Error(`Node ${this.name} is frozen. Run ${this.layout.command(`fault thaw ${this.name}`)} first.`);
    }
    await this.cgroup.child("kubelet").destroy();
    await this.#startKubelet();
  }

  #requireOn(): number {
    const pid = this.#init;
    if (pid) return pid;
    throw new Error(`Node ${this.name} is off. Run ${this.layout.command(`fault power-on ${this.name}`)} first.`);
  }

  async #startKubelet(): Promise<void> {
    await ensureDaemon(this, kubelet(this.layout, this.#number));
    await this.#await("kubelet", httpProbe(KUBELET_READY_URL));
  }

  async #await(daemon: string, probe: Argv): Promise<void> {
    const answers = async (): Promise<boolean> =>
      (await attempt(this.enter(probe), { env: this.layout.environment })).status === 0;
    await waitFor(`${daemon} on ${this.name}`, answers, { seconds: 60, log: this.layout.log(this.prefix + daemon) });
  }

  async #boot(): Promise<void> {
    await this.powerOff();
    await this.#startInit();
    await this.#mountFileSystems();
    await this.#plugIn();
    await this.exec(["touch", BOOTED]);
  }

  async #startInit(): Promise<void> {
    // unshare(1) makes every mount private, so nothing that the node mounts can reach the machine.
    const init = ["unshare", ...NAMESPACES, "--fork", "--mount-proc", "tini", "--", "sleep", "infinity"];
    await launch(this.layout, this.cgroup, `${this.name}-init`, init);
    const log = this.layout.log(`${this.name}-init`);
    await waitFor(`${this.name} to boot`, () => this.cgroup.pidOf("sleep"), { log });

    // It started in the node's cgroup to make that the namespace's root. A cgroup with children must hold no process.
    const leaf = this.cgroup.child("init");
    leaf.create();
    for (const pid of this.cgroup.pids) leaf.adopt(pid);
    await this.exec(["busybox", "hostname", this.name]);
  }

  async #mountFileSystems(): Promise<void> {
    const mount = (...args: string[]): Promise<string> => this.exec(["mount", "--no-mtab", ...args]);
    await mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run");
    await mount("-t", "sysfs", "sysfs", "/sys");
    await mount("-t", "cgroup2", "cgroup2", "/sys/fs/cgroup");
    for (const directory of ["var/lib", "var/log"]) {
      await mkdir(this.layout.path(this.name, directory), { recursive: true });
      await mount("--bind", this.layout.path(this.name, directory), `/${directory}`);
    }
    for (const [setting, value] of Object.entries(KUBELET_SETTINGS)) {
      if (!existsSync(`/proc/sys/${setting}`)) continue;
      const standIn = `/run/${setting.replaceAll("/", ".")}`;
      await writeFile(`/proc/${this.pid}/root${standIn}`, `${value}\n`);
      await mount("--bind", standIn, `/proc/sys/${setting}`);
    }
    await mount("--make-rshared", "/");
    await this.volumes.mountAll(this.pid);
  }

  async #plugIn(): Promise<void> {
    const peer = ["peer", "name", "eth0", "address", macAddress(this.#number), "netns", String(this.pid)];
    await this.#hub.exec(["ip", "link", "add", this.name, "master", BRIDGE, "up", "type", "veth", ...peer]);

    const { network } = this.layout;
    const settings = network.family === "IPv6" ? IPV6_SETTINGS : ["net.ipv4.ip_forward=1"];
    await this.exec(["busybox", "sysctl", "-w", ...settings]);

    const others = NODE_NUMBERS.filter((number) => number !== this.#number);
    const commands = [
      "link set lo up",
      "link set eth0 up",
      `address add dev eth0 ${network.node(this.#number)}${network.onLink}`,
      `route add default via ${network.hub}`,
      ...others.map((number) => `route add ${network.podsOf(number)} via ${network.node(number)}`),
    ];
    await this.exec(["ip", "-batch", "-"], { input: `${commands.join("\n")}\n` });
  }

  async #unplug(): Promise<void> {
    // It fails only if the link is gone already.
    await this.#hub.succeeds(["ip", "link", "delete", this.name]);
  }
}
