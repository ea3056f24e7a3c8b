// A PodMonitor's kind may not exist, or may come later. So it is not watched like the others, but looked up.
import { labels, monitorName } from "../api/names.ts";
import type { KubeClient } from "../drivers/kubernetes/client.ts";
import { ApiError, isNotFound, NoAnswer } from "../drivers/kubernetes/errors.ts";
import { MINUTE, stall, type Stall } from "../rules/plan/finding.ts";
import { hash } from "../rules/plan/hash.ts";
import { podMonitorFor, podMonitors, type PodMonitor } from "../rules/plan/objects/monitor.ts";
import type { View } from "../rules/plan/view.ts";
import { waitMs } from "../wire/waits.ts";

/** Between looks at a PodMonitor that is in place. */
const LOOK_AGAIN_MS = 10 * MINUTE;

export interface MonitorState {
  /** A hash of what was wanted. */
  goal: string;
  lookAgainAt: number;
  problem?: Stall;
}

const refusal = ({ metadata }: PodMonitor, error: Error): Stall =>
  stall(
    "Refused",
    `the API server refused PodMonitor ${metadata.name}: ${error.message}`,
    "correct monitoring.podMonitor, or what refuses it",
  );

export class PodMonitors {
  readonly #client: KubeClient;
  readonly #beforeWrite: () => void;
  readonly #states = new Map<string, MonitorState>();

  /** `beforeWrite` throws if there may be none. */
  constructor(client: KubeClient, beforeWrite: () => void) {
    this.#client = client;
    this.#beforeWrite = beforeWrite;
  }

  async reconcile(key: string, view: View): Promise<MonitorState | undefined> {
    if (view.spec.paused) return undefined;
    const wanted = podMonitorFor(view);
    const [goal, known] = [hash(wanted), this.#states.get(key)];
    if (known?.goal === goal && view.now < known.lookAgainAt) return known;

    const state: MonitorState = { goal, lookAgainAt: view.now + waitMs(view.waits, "podMonitorKind") };
    try {
      state.problem = await this.#converge(view, wanted, known?.goal === goal && !known.problem);
      if (!state.problem) state.lookAgainAt = wanted ? view.now + LOOK_AGAIN_MS : Infinity;
    } catch (error) {
      if (!(error instanceof ApiError) || [429, 503].includes(error.status)) throw error;
      if (!wanted) state.lookAgainAt = Infinity;
      else if (!isNotFound(error)) state.problem = refusal(wanted, error);
    }
    this.#states.set(key, state);
    return state;
  }

  forget(key: string): void {
    this.#states.delete(key);
  }

  async #converge(view: View, wanted: PodMonitor | undefined, applied: boolean): Promise<Stall | undefined> {
    const ref = { namespace: view.cluster.metadata.namespace, name: monitorName(view.name) };
    const live = await this.#client.get(podMonitors, ref);
    const isOurs = live?.metadata.labels?.[labels.cluster] === view.name;
    if (!wanted) {
      if (!isOurs) return undefined;
      this.#beforeWrite();
      await this.#client.delete(podMonitors, ref);
    } else if (live && !isOurs) {
      return stall("NameClash", `PodMonitor ${ref.name} is someone else's and is left alone`, "delete or rename it");
    } else if (!live || !applied) return this.#apply(wanted);
    return undefined;
  }

  /** The API server has just answered a read, so silence now is a webhook that hangs. */
  async #apply(wanted: PodMonitor): Promise<Stall | undefined> {
    this.#beforeWrite();
    try {
      return void (await this.#client.apply(podMonitors, wanted));
    } catch (error) {
      if (error instanceof NoAnswer) return refusal(wanted, error);
      throw error;
    }
  }
}
