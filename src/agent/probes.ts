import { createServer } from "node:http";
import { ports, probes } from "../wire/pod.ts";

/** Answers the kubelet from memory, so that neither the API server nor a busy Postgres can get a pod restarted. */
export function serveProbes(isReady: () => boolean): void {
  createServer((request, response) => {
    const passes = request.url === probes.live || (request.url === probes.ready && isReady());
    response.writeHead(passes ? 200 : 503).end();
  }).listen(ports.probes);
}
