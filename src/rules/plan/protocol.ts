// A cluster keeps its toolkit when the operator is upgraded, so its agents may speak an older protocol.
import { reportsName } from "../../api/names.ts";
import { protocolOf } from "../../wire/protocol.ts";
import { stall, type Stall } from "./finding.ts";
import { readReport } from "./readers.ts";
import { named, type Snapshot } from "./snapshot.ts";

/** The members whose agent, when it last reported, spoke a protocol before this one. */
export function agentsBefore(protocol: number, { cluster, objects }: Pick<Snapshot, "cluster" | "objects">): string[] {
  const reports = named(objects.configMaps, reportsName(cluster.metadata.name))?.data ?? {};
  const isOlder = (text: string): boolean => {
    const report = readReport(text);
    return report !== undefined && protocolOf(report) < protocol;
  };
  return Object.entries(reports).flatMap(([member, text]) => (isOlder(text) ? [member] : []));
}

export const toolkitTooOld = (cluster: string, cause: string): Stall =>
  stall("ToolkitTooOld", cause, `run \`howdah upgrade ${cluster} --security\``);
