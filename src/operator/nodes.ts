import type { Logger } from "pino";
import type { KubeClient } from "../drivers/kubernetes/client.ts";
import { nodes, type Node } from "../api/resources.ts";
import { WatchCache } from "../drivers/kubernetes/watch-cache.ts";
import { isCordoned, isNodeReady } from "../rules/plan/pod-state.ts";
import { trimNode } from "./trim.ts";

const gist = (node: Node | undefined): string =>
  node ? JSON.stringify([isNodeReady(node), isCordoned(node), node.metadata.labels, node.spec?.taints]) : "";

/** `onNews` hears of a node that comes, goes, is lost, drained, labelled or tainted, and not of every heartbeat. */
export function watchNodes(client: KubeClient, log: Logger, onNews: (node: string) => void): WatchCache<Node> {
  return new WatchCache(client, nodes, {
    trim: trimNode,
    onError: (error) => log.warn(`The watch of nodes broke: ${(error as Error).message}`),
    onChange: (current, previous) => {
      if (gist(current) !== gist(previous)) onNews((current ?? previous)?.metadata.name ?? "");
    },
  });
}
