// The processes of pods as the machine sees them, which takes neither the API server nor a kubelet.
import { contentOf } from "./files.ts";

export interface PodProcess {
  /** On the machine, not in the container. */
  pid: number;
  parent: number;
  podUid: string;
  container: string;
  /** The kernel's short name for it, which a new process title does not change. */
  name: string;
}

/** The kubelet mounts each container's termination log from a path that names the pod and the container. */
const TERMINATION_LOG = /\/pods\/([0-9a-f-]{36})\/containers\/([^/]+)\/\w+ \/dev\/termination-log /;

export function podProcessesAmong(pids: readonly number[]): PodProcess[] {
  return pids.flatMap((pid) => {
    const [, podUid, container] = TERMINATION_LOG.exec(contentOf(`/proc/${pid}/mountinfo`)) ?? [];
    if (!podUid || !container) return [];
    const [, name, parent] = /\((.*)\) \S (\d+)/s.exec(contentOf(`/proc/${pid}/stat`)) ?? [];
    return name ? [{ pid, parent: Number(parent), podUid, container, name }] : [];
  });
}

/** Having children tells a postmaster from its orphans, and from `postgres --single` or `postgres -C`. */
export function postmasterAmong(processes: readonly PodProcess[]): PodProcess | undefined {
  const family = processes.filter(({ name }) => name === "postgres");
  return family.find(
    ({ pid, parent }) => family.some((child) => child.parent === pid) && !family.some((other) => other.pid === parent),
  );
}

export function commandLineOf({ pid }: PodProcess): string[] {
  return contentOf(`/proc/${pid}/cmdline`).split("\0").slice(0, -1);
}
