import { randomBytes } from "node:crypto";
import { OPERATOR_NAME } from "../api/operator-pod.ts";
import { events, type KubeObject, type Resource } from "../api/resources.ts";
import { timestamp } from "../rules/plan/status/conditions.ts";
import type { News } from "../rules/plan/status/news.ts";
import type { Context } from "./context.ts";

/** Logs it, and posts it without waiting: an event that is lost must hold nothing up. */
export function recordEvent<T extends KubeObject>(
  { client, log }: Context,
  of: Resource<T>,
  about: T,
  news: News,
): void {
  log[news.type === "Warning" ? "warn" : "info"]({ reason: news.reason }, news.message);
  const { name, namespace, uid } = about.metadata;
  const now = Date.now();
  client
    .create(events, {
      // Events of the same second are listed by name.
      metadata: { name: `${name.slice(0, 200)}.${now.toString(16)}${randomBytes(3).toString("hex")}`, namespace },
      involvedObject: { apiVersion: of.apiVersion, kind: of.kind, name, namespace, uid },
      ...news,
      source: { component: OPERATOR_NAME },
      count: 1,
      firstTimestamp: timestamp(now),
      lastTimestamp: timestamp(now),
    })
    .catch((error: unknown) => log.warn(`An event was not recorded: ${(error as Error).message}`));
}
