// The only runtime import of the client library. It costs more memory than the whole agent, so nothing that runs
// in a pod may import this file.
import type { RequestOptions } from "node:https";
import { KubeConfig } from "@kubernetes/client-node";
import type { Connection } from "./connection.ts";

export interface KubeconfigChoice {
  /** Defaults to `$KUBECONFIG`, then `~/.kube/config`. */
  kubeconfig?: string;
  context?: string;
}

export interface KubeconfigConnection extends Connection {
  /** The context's namespace. */
  namespace: string;
}

/** What the library makes up when it finds no configuration. */
const PLACEHOLDER_CONTEXT = "loaded-context";

export function kubeconfigConnection({ kubeconfig, context }: KubeconfigChoice = {}): KubeconfigConnection {
  const config = new KubeConfig();
  if (kubeconfig) config.loadFromFile(kubeconfig);
  else config.loadFromDefault();
  if (config.currentContext === PLACEHOLDER_CONTEXT) throw new Error("there is no kubeconfig");
  if (context) config.setCurrentContext(context);

  const cluster = config.getCurrentCluster();
  if (!cluster) {
    throw new Error(
      `the kubeconfig has no ${config.currentContext ? `context "${config.currentContext}"` : "current context"}`,
    );
  }
  return {
    server: new URL(cluster.server),
    namespace: config.getContextObject(config.currentContext)?.namespace ?? "default",
    async credentials() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options);
      // The library makes a new agent each time, which defeats keep-alive. Only a proxy needs it.
      if (!cluster.proxyUrl) delete options.agent;
      return options;
    },
  };
}
