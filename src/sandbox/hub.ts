import { writeFile } from "node:fs/promises";
import { attempt, exec, type Argv } from "../image/programs.ts";
import type { Cgroup } from "./cgroup.ts";
import { launch, type Site } from "./daemon.ts";
import { contentOf } from "./files.ts";
import { HUB_ADDRESS, macAddress, NODE_NUMBERS, nodeAddress, nodePodRange, SERVICE_RANGE } from "./layout.ts";
import type { Layout } from "./layout.ts";
import { waitFor } from "./wait.ts";

export const BRIDGE = "br0";

const RESOLVER = `nameserver ${HUB_ADDRESS}
search default.svc.cluster.local svc.cluster.local cluster.local
options ndots:5
`;

/**
 * The network that joins the nodes, with no route out. A sleeping process holds its namespace, as one holds each
 * node's: nothing is mounted on the machine, it can be entered from any mount namespace, and it ends with its cgroup.
 */
export class Hub implements Site {
  readonly layout: Layout;
  readonly cgroup: Cgroup;
  readonly prefix = "";

  constructor(layout: Layout) {
    this.layout = layout;
    this.cgroup = layout.cgroup.child("hub");
  }

  get isUp(): boolean {
    return this.#pid !== undefined && contentOf(`/proc/${this.#pid}/net/route`).includes(BRIDGE);
  }

  get resolverPath(): string {
    return this.layout.path("resolv.conf");
  }

  get #pid(): number | undefined {
    return this.cgroup.child("network").pidOf("sleep");
  }

  enter(argv: Argv): Argv {
    const pid = this.#pid;
    if (!pid)
      throw new Error(`The sandbox ${this.layout.name} has lost its network. Run ${this.layout.command("up")}.`);
    return ["nsenter", "--target", String(pid), "--net", ...argv];
  }

  exec(argv: Argv, input?: string): Promise<string> {
    return exec(this.enter(argv), { env: this.layout.environment, input });
  }

  async succeeds(argv: Argv): Promise<boolean> {
    return (await attempt(this.enter(argv), { env: this.layout.environment })).status === 0;
  }

  kubectl(...args: string[]): Argv {
    return ["kubectl", "--kubeconfig", this.layout.systemKubeconfig, ...args];
  }

  async start(): Promise<void> {
    await launch(this.layout, this.cgroup.child("network"), "network", ["unshare", "--net", "sleep", "infinity"]);
    await waitFor("the sandbox's network namespace", () => this.#pid, { log: this.layout.log("network") });
    await writeFile(this.resolverPath, RESOLVER);

    const settings = [
      "net.ipv4.ip_forward=0",
      // An isolated node's link is off the bridge, but still ends here. This drops what arrives on it.
      "net.ipv4.conf.all.rp_filter=1",
      "net.ipv4.conf.default.rp_filter=1",
      // Traffic between nodes must not meet the hub's own kube-proxy rules.
      "net.bridge.bridge-nf-call-iptables=0",
    ];
    await this.exec(["busybox", "sysctl", "-e", "-w", ...settings]);

    const commands = [
      "link set lo up",
      // With no address of its own, a bridge borrows a port's, and changes it when that node is powered off.
      `link add ${BRIDGE} address ${macAddress(0)} up type bridge`,
      `address add ${HUB_ADDRESS}/24 dev ${BRIDGE}`,
      `route add ${SERVICE_RANGE} dev ${BRIDGE}`,
      ...NODE_NUMBERS.map((number) => `route add ${nodePodRange(number)} via ${nodeAddress(number)}`),
    ];
    await this.exec(["ip", "-batch", "-"], `${commands.join("\n")}\n`);
  }
}
