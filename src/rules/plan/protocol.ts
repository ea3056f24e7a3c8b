// A cluster keeps its toolkit when the operator is upgraded, so its agents may speak an older protocol.
import { reportsName } from "../../api/names.ts";
import { protocolOf } from "../../wire/protocol.ts";
import { stall, type Stall } from "./finding.ts";
import { readReport } from "./readers.ts";
import { named, type Snapshot } from "./snapshot.ts";

type Seen = Pick<Snapshot, "cluster" | "objects">;

/** The members whose agent, when it last reported, spoke a protocol before this one. */
export function agentsBefore(protocol: number, { cluster, objects }: Seen): string[] {
  const reports = named(objects.configMaps, reportsName(cluster.metadata.name))?.data ?? {};
  const isOlder = (text: string): boolean => {
    const report = readReport(text);
    return report !== undefined && protocolOf(report) < protocol;
  };
  return Object.entries(reports).flatMap(([member, text]) => (isOlder(text) ? [member] : []));
}

/** The command that gives a cluster this operator's agents, quoted for a message. */
export const toolkitCommand = (cluster: string): string => `\`howdah upgrade ${cluster} --security\``;

export const toolkitTooOld = (cluster: string, cause: string): Stall =>
  stall("ToolkitTooOld", cause, `run ${toolkitCommand(cluster)}`);

/** Nothing, if every agent speaks `protocol`. `purpose` completes "too old". */
export function checkProtocol(protocol: number, seen: Seen, purpose: string): Stall | undefined {
  const members = agentsBefore(protocol, seen);
  if (members.length === 0) return undefined;
  return toolkitTooOld(seen.cluster.metadata.name, `the agents of ${members.join(", ")} are too old ${purpose}`);
}
