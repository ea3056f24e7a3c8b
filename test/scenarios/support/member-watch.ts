import type { Selection } from "../../../src/drivers/kubernetes/client.ts";
import { pods, type Pod } from "../../../src/api/resources.ts";
import { WatchCache } from "../../../src/drivers/kubernetes/watch-cache.ts";
import { commandLineOf, postmasterAmong, type PodProcess } from "../../../src/cli/sandbox/processes.ts";
import type { ScenarioSandbox } from "./sandbox.ts";

export type Program = "postmaster" | "agent";
export type RestartKind = "pod" | "container" | Program;
export type Restarts = Record<RestartKind, number>;

const KINDS: RestartKind[] = ["pod", "container", "postmaster", "agent"];
const SAMPLE_MS = 400;

/** Follows the members' pods and processes from outside, so that a restart is counted even if nobody reports it. */
export class MemberWatch {
  readonly #sandbox: ScenarioSandbox;
  readonly #pods: WatchCache<Pod>;
  readonly #timer = setInterval(() => this.#sample(), SAMPLE_MS);
  /** Every life that was seen of each member's pod, container, postmaster and agent. */
  readonly #lives = new Map<string, Record<RestartKind, Set<unknown>>>();
  readonly #excuses: { kind: RestartKind; members: string[] }[] = [];
  #original: string[] = [];

  constructor(sandbox: ScenarioSandbox, selection: Selection) {
    this.#sandbox = sandbox;
    this.#pods = new WatchCache(sandbox.kube, pods, { ...selection, onChange: (pod) => pod && this.#notePod(pod) });
    sandbox.onNodeFault((node, kind) => {
      for (const { metadata, spec } of this.#pods.list()) {
        if (spec?.nodeName === node) this.excuse(kind, [metadata.name]);
      }
    });
  }

  /** Counts from now. */
  reset() {
    this.#lives.clear();
    this.#excuses.length = 0;
    this.#sample();
    this.#original = [...this.#lives.keys()];
  }

  stop() {
    clearInterval(this.#timer);
    this.#pods.stop();
  }

  /** The id on this machine of a member's program, if that runs. */
  pidOf(member: string, program: Program) {
    const pod = this.#pods.list().find(({ metadata }) => metadata.name === member);
    return pod && this.#programsOf(pod)[program]?.pid;
  }

  restarts(): Record<string, Restarts> {
    this.#sample();
    const count = (lives: Record<RestartKind, Set<unknown>>) =>
      Object.fromEntries(KINDS.map((kind) => [kind, Math.max(lives[kind].size - 1, 0)])) as Restarts;
    return Object.fromEntries([...this.#lives].map(([member, lives]) => [member, count(lives)]));
  }

  excuse(kind: RestartKind, members: string[]) {
    this.#excuses.push({ kind, members });
  }

  /** The restarts that nothing excuses, among the members that were there at the start. */
  needless() {
    const restarts = this.restarts();
    return this.#original.flatMap((member) =>
      KINDS.filter((kind) => restarts[member]![kind] > 0 && !this.#isExcused(member, kind)).map(
        (kind) => `the ${kind} of ${member} (${restarts[member]![kind]}×)`,
      ),
    );
  }

  #isExcused(member: string, restarted: RestartKind) {
    const covers = (kind: RestartKind) =>
      kind === restarted || kind === "pod" || (kind === "container" && restarted !== "pod");
    return this.#excuses.some(
      ({ kind, members }) => covers(kind) && (members.length === 0 || members.includes(member)),
    );
  }

  #sample() {
    for (const pod of this.#pods.list()) {
      this.#notePod(pod);
      for (const [program, process] of Object.entries(this.#programsOf(pod))) {
        if (process) this.#note(pod, program as Program, process.pid);
      }
    }
  }

  #notePod(pod: Pod) {
    this.#note(pod, "pod", pod.metadata.uid);
    const container = pod.status?.containerStatuses?.find(({ name }) => name === "postgres");
    if (container?.containerID) this.#note(pod, "container", container.containerID);
  }

  #note({ metadata: { name } }: Pod, kind: RestartKind, life: unknown) {
    if (!this.#lives.has(name)) {
      this.#lives.set(name, { pod: new Set(), container: new Set(), postmaster: new Set(), agent: new Set() });
    }
    this.#lives.get(name)![kind].add(life);
  }

  #programsOf(pod: Pod): Record<Program, PodProcess | undefined> {
    const processes = this.#sandbox.processesOf(pod).filter(({ container }) => container === "postgres");
    const agents = processes.filter((process) => process.name !== "postgres" && isAgent(commandLineOf(process)));
    // Between fork and exec, the agent's child looks like the agent.
    const agent = agents.find(({ parent }) => !agents.some(({ pid }) => pid === parent));
    return { postmaster: postmasterAmong(processes), agent };
  }
}

function isAgent([program, ...args]: string[]) {
  return !!program?.endsWith("/node") && !!args.at(-1)?.endsWith("/agent.cjs");
}
