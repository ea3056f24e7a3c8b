import { OPERATOR_NAME, OPERATOR_NAMESPACE } from "../../../src/api/operator-pod.ts";
import { HOST_PID_VARIABLE } from "../../../src/cli/image/online.ts";
import { allOf } from "../../../src/drivers/system/lanes.ts";
import { lines } from "../../../src/drivers/system/programs.ts";
import { KubeClient } from "../../../src/drivers/kubernetes/client.ts";
import { kubeconfigConnection } from "../../../src/drivers/kubernetes/kubeconfig.ts";
import { deployments, nodes, pods, type Pod } from "../../../src/api/resources.ts";
import { contentOf, unlessGone } from "../../../src/cli/sandbox/files.ts";
import { Layout } from "../../../src/cli/sandbox/layout.ts";
import { Sandbox } from "../../../src/cli/sandbox/sandbox.ts";
import { waitFor } from "../../../src/cli/sandbox/wait.ts";
import { kubectl } from "./commands.ts";
import type { RestartKind } from "./allowance.ts";

const OPERATOR = { namespace: OPERATOR_NAMESPACE, name: OPERATOR_NAME };
const TAINT = "scenario";

export interface ApiWrite {
  verb: string;
  requestURI: string;
  user: { username: string; extra?: Record<string, string[]> };
  objectRef?: { resource: string; namespace?: string; name?: string; subresource?: string };
  requestReceivedTimestamp: string;
}

type Remedy = () => Promise<unknown>;

/** The sandbox's faults, each remembered with its remedy, so that whatever a scenario leaves broken can be healed. */
export class ScenarioSandbox {
  /** The sandbox itself. What is broken through it is not healed. */
  readonly raw = new Sandbox();
  readonly kube: KubeClient;
  readonly #remedies = new Map<string, Remedy>();
  readonly #listeners: ((node: string, excuses: RestartKind) => void)[] = [];
  readonly #alone: boolean;
  #report: (change: string) => void = () => undefined;
  #firewalls = 0;
  #closed = false;
  #apiWasStopped = false;

  /** Unless it is `alone`, other scenarios run on it at the same time, and it refuses the faults that they would feel. */
  constructor(alone = true) {
    this.#alone = alone;
    if (!process.env[HOST_PID_VARIABLE]) {
      throw new Error("Scenarios run inside the sandbox. Start them with `npm run scenario -- FILE`.");
    }
    this.kube = new KubeClient(kubeconfigConnection({ kubeconfig: this.raw.kubeconfig }), "scenario");
  }

  get nodes() {
    return this.raw.nodes;
  }

  /** Builds and loads a PostgreSQL image, and returns its name. */
  image(tag: string) {
    return this.raw.image(tag);
  }

  async powerOff(node: string) {
    this.#breakNode(node, "pod", `power ${node}`, () => this.raw.fault("power-on", node));
    await this.raw.fault("power-off", node);
  }

  powerOn(node: string) {
    return this.#mend(`power ${node}`);
  }

  async freeze(node: string) {
    this.#breakNode(node, "postmaster", `freeze ${node}`, () => this.raw.fault("thaw", node));
    await this.raw.fault("freeze", node);
  }

  thaw(node: string) {
    return this.#mend(`freeze ${node}`);
  }

  async isolate(node: string) {
    this.#breakNode(node, "postmaster", `isolate ${node}`, () => this.raw.fault("rejoin", node));
    await this.raw.fault("isolate", node);
  }

  rejoin(node: string) {
    return this.#mend(`isolate ${node}`);
  }

  restartKubelet(node: string) {
    this.#requireOpen();
    this.requireAlone();
    return this.raw.fault("restart-kubelet", node);
  }

  async stopApi() {
    this.requireAlone();
    this.#break("api", () => this.raw.fault("start-api"));
    this.#apiWasStopped = true;
    await this.raw.fault("stop-api");
  }

  startApi() {
    return this.#mend("api");
  }

  async stopS3() {
    this.requireAlone();
    this.#break("s3", () => this.raw.fault("start-s3"));
    await this.raw.fault("stop-s3");
  }

  startS3() {
    return this.#mend("s3");
  }

  /** Scales the operator to nothing, and waits until its processes are gone. */
  async stopOperator() {
    this.requireAlone();
    const replicas = (await this.kube.get(deployments, OPERATOR))?.spec?.replicas || 1;
    const running = await this.operatorPods();
    if (!this.#remedies.has("operator")) this.#break("operator", () => this.#scaleOperator(replicas));
    await this.#scaleOperator(0);
    await waitFor("the operator to stop", () => running.every((pod) => this.processesOf(pod).length === 0));
  }

  /** Scales the operator back. It takes a moment more to lead. */
  startOperator() {
    return this.#mend("operator");
  }

  async operatorPods() {
    return (await this.kube.list(pods, { namespace: OPERATOR_NAMESPACE })).items;
  }

  async cordon(node: string) {
    this.requireAlone();
    this.#break(`cordon ${node}`, () => this.kube.patch(nodes, { name: node }, { spec: { unschedulable: null } }));
    await this.kube.patch(nodes, { name: node }, { spec: { unschedulable: true } });
  }

  uncordon(node: string) {
    return this.#mend(`cordon ${node}`);
  }

  /** Keeps new pods off a node, and returns the way to end that. Unlike a cordon, it moves no primary. */
  async repelPods(node: string) {
    this.requireAlone();
    const taint = (change: string) => kubectl(["taint", "node", node, change]);
    this.#requireOpen();
    await taint(`${TAINT}:NoSchedule`);
    this.#break(`taint ${node}`, () => taint(`${TAINT}-`));
    return () => this.#mend(`taint ${node}`);
  }

  /** Blocks every write to a PersistentVolume, and returns the way to end that. */
  async freezeVolume(node: string, volume: string) {
    const key = `volume ${volume}`;
    this.#break(key, () => this.#unlessOff(node, () => this.raw.thawVolume(node, volume)));
    await this.raw.freezeVolume(node, volume);
    return () => this.#mend(key);
  }

  /**
   * Drops the packets through a node that match any of these nftables expressions, such as
   * `ip saddr 10.244.1.5 tcp dport 5432`. Returns the way to end that.
   */
  async dropPackets(node: string, ...matches: string[]) {
    const table = `table inet scenario_${process.pid}_${++this.#firewalls}`;
    const nft = (script: string) => this.raw.onNode(node, ["nft", "-f", "-"], { input: `${script}\n` });
    const rules = matches.map((match) => `${match} drop;`).join(" ");
    // Naming the table first lets the deletion succeed on a node that has booted since.
    this.#break(table, () => this.#unlessOff(node, () => nft(`${table}\ndelete ${table}`)));
    await nft(`${table} { chain lost { type filter hook postrouting priority -300; ${rules} }; }`);
    return () => this.#mend(table);
  }

  /** Signals a process from `processesOf`. Returns the way to continue one that is stopped. */
  signal(pid: number, signal: NodeJS.Signals) {
    this.#requireOpen();
    const identity = () => contentOf(`/proc/${pid}/cgroup`) + contentOf(`/proc/${pid}/cmdline`);
    const stopped = identity();
    if (signal === "SIGSTOP") {
      this.#break(
        `process ${pid}`,
        async () => identity() === stopped && unlessGone(() => process.kill(pid, "SIGCONT")),
      );
    }
    this.#report(`${signal} to ${contentOf(`/proc/${pid}/comm`).trim()}`);
    process.kill(pid, signal);
    return () => this.#mend(`process ${pid}`);
  }

  processesOf({ metadata, spec }: Pod) {
    return spec?.nodeName ? this.raw.podProcesses(spec.nodeName).filter(({ podUid }) => podUid === metadata.uid) : [];
  }

  /** The writes that pods have made to the API server since a time, from its audit log. A dry run is none. */
  apiWrites(since: Date): ApiWrite[] {
    const entries = lines(contentOf(new Layout(this.raw.name).log("audit"))).map(
      (line) => JSON.parse(line) as ApiWrite,
    );
    return entries.filter(
      ({ requestReceivedTimestamp, requestURI }) =>
        new Date(requestReceivedTimestamp) >= since && !requestURI.includes("dryRun=All"),
    );
  }

  /** Has something else undone by `heal`, such as a webhook or another object outside the namespace. */
  onHeal(remedy: Remedy) {
    this.#break(`other ${crypto.randomUUID()}`, remedy);
  }

  onNodeFault(listener: (node: string, excuses: RestartKind) => void) {
    this.#listeners.push(listener);
  }

  /** Has every fault and remedy told to `report`. */
  onChange(report: (change: string) => void) {
    this.#report = report;
  }

  /** Ends every fault. The API server and the nodes come first, because other remedies need them. */
  async heal() {
    const failures: unknown[] = [];
    for (const stage of [/^(api|freeze|isolate)/, /^power/, /^/]) {
      const keys = [...this.#remedies.keys()].filter((key) => stage.test(key));
      await allOf(keys.map((key) => this.#mend(key))).catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  }

  /** A scenario bears the aftermath of its own outage of the API server. The next one must not. */
  async clearAftermath() {
    if (this.#apiWasStopped) await this.raw.restartControllers();
  }

  /** Comes before any change that other scenarios on this sandbox would feel. */
  requireAlone() {
    if (!this.#alone) throw new Error("This touches the whole sandbox, so the scenario needs `alone: true`.");
  }

  /** Refuses further faults: a scenario that has timed out may still be running. */
  close() {
    this.#closed = true;
  }

  /** Waits until pods can be placed on every node, so that the next scenario's members spread out. */
  async settled() {
    const isUsable = async () =>
      (await this.kube.list(nodes)).items.every(
        ({ spec, status }) =>
          !spec?.taints?.some(({ key }) => key === TAINT || key.startsWith("node.kubernetes.io/")) &&
          status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True"),
      );
    const explain = () => "`howdah sandbox up` heals a node; kubectl removes a cordon or a taint.";
    // After an outage of the API server, a kubelet can take two minutes to notice that its node is marked as lost.
    await waitFor("every node to be Ready and untainted", isUsable, { seconds: 180, explain });
  }

  #breakNode(node: string, excuses: RestartKind, key: string, remedy: Remedy) {
    this.requireAlone();
    this.#break(key, remedy);
    for (const listener of this.#listeners) listener(node, excuses);
  }

  #break(key: string, remedy: Remedy) {
    this.#requireOpen();
    this.#report(`fault begins: ${key}`);
    this.#remedies.set(key, remedy);
  }

  async #mend(key: string) {
    await this.#remedies.get(key)?.();
    if (this.#remedies.delete(key)) this.#report(`fault ended: ${key}`);
  }

  async #unlessOff(node: string, remedy: Remedy) {
    if (!this.#remedies.has(`power ${node}`)) await remedy();
  }

  #scaleOperator(replicas: number) {
    return this.kube.patch(deployments, OPERATOR, { spec: { replicas } }, { subresource: "scale" });
  }

  #requireOpen() {
    if (this.#closed) throw new Error("The scenario is over, and may cause no more faults.");
  }
}
