import { randomUUID } from "node:crypto";
import * as z from "zod";
import { pgOperations, type PgCluster } from "../../../api/kinds.ts";
import type { Applied, LagView, LogsView, Proposal } from "../../model/console.ts";
import { mergedLogs, podsOf } from "../../commands/logs/read.ts";
import { follow } from "../../commands/operate/follow.ts";
import { cancelTask } from "../../commands/operate/operate.ts";
import { requireCluster, type Session } from "../../session.ts";
import { printable } from "../../terminal.ts";
import { action, changeOf, draftOf, type Change } from "./changes.ts";
import { Details } from "./detail.ts";
import type { Fleet } from "./fleet.ts";
import { Gauges } from "./gauges.ts";
import { HttpError, type Api } from "./http.ts";

const KEPT_PROPOSALS = 32;
const MOST_LAGS = 50;
const LOGS = { tailLines: 300, timeoutMs: 4000 };

type Handler = (names: string[], input: Parameters<Api>[1]) => unknown;

function parse<T>(schema: z.ZodType<T>, body: unknown): T {
  const result = schema.safeParse(body);
  if (!result.success) throw new HttpError(400, z.prettifyError(result.error));
  return result.data;
}

export function routes(session: Session, fleet: Fleet): Api {
  const { client } = session;
  const details = new Details(client, fleet);
  const gauges = new Gauges(client);
  const proposals = new Map<string, Change>();

  const shown = ([namespace = "", name = ""]: string[]): PgCluster => {
    const cluster = fleet.cluster(namespace, name);
    if (cluster) return cluster;
    throw fleet.known
      ? new HttpError(404, `There is no cluster ${name} in the namespace ${namespace}, or you may not see it.`)
      : new HttpError(503, "The clusters have not been read yet.");
  };

  const lags = (keys: string[]): LagView =>
    Object.fromEntries(
      keys.slice(0, MOST_LAGS).flatMap((key) => {
        const [namespace = "", name = ""] = key.split("/");
        const cluster = fleet.cluster(namespace, name);
        const lag = cluster && gauges.lag(cluster);
        return lag === undefined ? [] : [[key, lag]];
      }),
    );

  const propose = async (body: unknown): Promise<Proposal> => {
    const change = await changeOf(session, parse(action, body));
    const id = randomUUID();
    proposals.set(id, change);
    for (const old of [...proposals.keys()].slice(0, -KEPT_PROPOSALS)) proposals.delete(old);
    const { yaml, plan, danger, refusal } = change;
    return { id, yaml, plan, danger, refusal };
  };

  const apply = async (id: string, body: unknown): Promise<Applied> => {
    const change = proposals.get(id);
    if (!change) throw new HttpError(404, "This was applied already, or proposed too long ago. Review it again.");
    if (change.refusal) throw new HttpError(409, change.refusal);
    const { confirmation } = parse(z.object({ confirmation: z.string().optional() }), body);
    if (change.danger && confirmation !== change.cluster) {
      throw new HttpError(400, `${change.danger} To go on, give the cluster's name.`);
    }
    proposals.delete(id);
    const { created, begun, ...applied } = await change.apply();
    if (created) fleet.offer(created);
    if (begun) {
      // Here and not in the page, which may be closed meanwhile.
      follow(client, pgOperations, begun.operation)
        .then(begun.conclude)
        .catch((error: Error) => console.error(printable(`${error.message} ${begun.ifLeft ?? ""}`)));
    }
    return applied;
  };

  const table: Record<string, Handler> = {
    "GET /link": () => fleet.link(),
    "GET /fleet": () => fleet.view(),
    "GET /lag": (_, { query }) => lags(query.getAll("cluster")),
    "GET /clusters/*/*": (names) => details.view(shown(names)),
    "GET /clusters/*/*/metrics": (names) => gauges.history(shown(names)),
    "GET /clusters/*/*/draft": async ([namespace = "", name = ""]) =>
      draftOf(await requireCluster({ client, namespace }, name)),
    "GET /clusters/*/*/logs": async ([namespace = "", name = ""]): Promise<LogsView> =>
      mergedLogs(client, await podsOf({ client, namespace }, name), { tailLines: LOGS.tailLines }, LOGS.timeoutMs),
    "POST /tasks/*/*/cancel": ([namespace = "", name = ""]) => cancelTask({ client, namespace }, name),
    "POST /proposals": (_, { body }) => propose(body),
    "POST /proposals/*": ([id = ""], { body }) => apply(id, body),
  };
  const patterns = Object.entries(table).map(
    ([route, handler]) => [new RegExp(`^${route.replaceAll("*", "([a-z0-9][a-z0-9.-]*)")}$`), handler] as const,
  );
  return async (route, input) => {
    for (const [pattern, handler] of patterns) {
      const match = pattern.exec(route);
      if (match) return await handler(match.slice(1), input);
    }
    throw new HttpError(404, "There is no such page.");
  };
}
