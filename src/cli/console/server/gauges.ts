// Scrapes members through the API server's proxy, for as long as a page shows them.
import type { PgCluster } from "../../../api/kinds.ts";
import type { KubeClient } from "../../../drivers/kubernetes/client.ts";
import { isForbidden } from "../../../drivers/kubernetes/errors.ts";
import { pods } from "../../../api/resources.ts";
import type { MetricsView } from "../../model/console.ts";
import { readingOf, sampleOf, type Reading, type Sample, type Scrape } from "../../model/metrics.ts";
import { Recent } from "./recent.ts";

/** A scrape also runs the user's own queries. */
const PLOT = { everyMs: 5000, keptMs: 10 * 60_000 };
const LAG_EVERY_MS = 30_000;
const LIMITS = { timeoutMs: 4000 };

export class Gauges {
  readonly #client: KubeClient;
  readonly #histories = new Recent<{ last: Scrape; samples: Sample[] }>(PLOT.everyMs);
  readonly #lags = new Recent<number | undefined>(LAG_EVERY_MS);

  constructor(client: KubeClient) {
    this.#client = client;
  }

  history({ metadata, status }: PgCluster): MetricsView {
    const { value, error } = this.#histories.get(metadata.uid ?? "", async (before) => {
      const began = Date.now();
      const scrapes = (status?.members ?? []).map(
        async ({ name }) => [name, await this.#scrape(metadata.namespace, name)] as const,
      );
      const outcomes = await Promise.allSettled(scrapes);
      const readings = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value] : []));
      const [first] = outcomes;
      if (readings.length === 0 && first?.status === "rejected") throw first.reason;
      const last = { at: began, members: Object.fromEntries(readings) };
      const kept = (before?.samples ?? []).filter(({ at }) => at > last.at - PLOT.keptMs);
      return { last, samples: [...kept, sampleOf(last, before?.last)] };
    });
    const trouble = isForbidden(error)
      ? "The plots need the right to get pods/proxy, which the role edit has."
      : error?.message;
    return { samples: value?.samples ?? [], trouble };
  }

  /** Of the standby that is furthest behind. */
  lag({ metadata, status }: PgCluster): number | undefined {
    const { primary, instances = 0 } = status ?? {};
    if (!primary || instances < 2) return undefined;
    const { value, error } = this.#lags.get(`${metadata.uid}/${primary}`, async () => {
      const lags = Object.values((await this.#scrape(metadata.namespace, primary)).lagBytes);
      return lags.length > 0 ? Math.max(...lags) : undefined;
    });
    return error ? undefined : value;
  }

  async #scrape(namespace: string | undefined, name: string): Promise<Reading> {
    const pod = await this.#client.get(pods, { namespace, name }, LIMITS);
    if (!pod?.status?.podIP) throw new Error("No member runs, so there is nothing to measure.");
    // The proxy takes no port by name, and the number gives way to a sidecar's.
    const { ports } = pod.spec?.containers.find((container) => container.name === "postgres") ?? {};
    const port = ports?.find((each) => each.name === "metrics")?.containerPort;
    if (!port) throw new Error("These pods are too old to have metrics. A security upgrade renews them.");
    const path = `/api/v1/namespaces/${namespace}/pods/${name}:${port}/proxy/metrics`;
    const lines: string[] = [];
    for await (const line of this.#client.lines({ method: "GET", path, ...LIMITS })) lines.push(line);
    return readingOf(lines);
  }
}
