import type { KubeObject, Resource } from "../api/resources.ts";
import { isNotFound } from "../drivers/kubernetes/errors.ts";
import type { WatchCache } from "../drivers/kubernetes/watch-cache.ts";
import { isSameJson } from "../rules/plan/hash.ts";
import { requireLease } from "./carry-out.ts";
import type { Context } from "./context.ts";

/** Answers whether it has written. An object that was deleted meanwhile holds up no other's status. */
export async function writeStatus<T extends KubeObject & { status?: object }>(
  context: Pick<Context, "client" | "mayWrite">,
  kind: Resource<T>,
  cache: Pick<WatchCache<T>, "offer">,
  object: T,
  status: T["status"],
): Promise<boolean> {
  if (isSameJson(status, object.status)) return false;
  requireLease(context);
  try {
    cache.offer(await context.client.replace<T>(kind, { ...object, status }, { subresource: "status" }));
    return true;
  } catch (error) {
    if (isNotFound(error)) return false;
    throw error;
  }
}
