import type { TablespaceStatus } from "../../../api/tablespaces.ts";
import { stall, type Stall } from "../finding.ts";
import { inRole, tablespaceOf, tablespaceRole } from "../lifecycle/volumes.ts";
import { checkProtocol } from "../protocol.ts";
import type { View } from "../view.ts";

export function tablespaceStatuses({ spec, primary, cluster }: View): TablespaceStatus[] | undefined {
  if (!primary && cluster.status?.tablespaces) return cluster.status.tablespaces;
  const declared = spec.storage.tablespaces ?? [];
  const { linked = [], tablespaces: uses } = primary?.lastReport?.disk ?? {};
  const statuses = [...new Set([...declared.map(({ name }) => name), ...linked])].map((name): TablespaceStatus => {
    const entry = declared.find((each) => each.name === name);
    const hasVolume = inRole(primary?.volumes ?? [], tablespaceRole(name));
    const state = !linked.includes(name) ? "Pending" : !hasVolume ? "OnDataVolume" : entry ? "Ready" : "Undeclared";
    return { name, state, temporary: entry?.temporary ?? false, ...(uses && Object.hasOwn(uses, name) && uses[name]) };
  });
  return statuses.length > 0 ? statuses : undefined;
}

/** Nothing else waits for these. */
export function tablespaceStalls(view: View): Stall[] {
  const { spec, group, serving } = view;
  const declared = (spec.storage.tablespaces ?? []).map(({ name }) => name);
  const kept = group.volumes.flatMap(({ role }) => tablespaceOf(role) ?? []).filter((name) => !declared.includes(name));
  const stalls = kept.map((directory) => {
    const { name = directory, databases = [] } =
      serving?.tablespaces?.find((each) => each.directory === directory) ?? {};
    const use = databases.length > 0 ? `, with files of database ${databases.join(", ")}` : "";
    return stall(
      "TablespaceInUse",
      `tablespace ${name} was removed from storage.tablespaces, and still exists${use}. Its volumes are kept`,
      `put the entry back; or move what it holds by \`ALTER TABLE ALL IN TABLESPACE ${name} SET TABLESPACE pg_default\`, likewise for INDEX and MATERIALIZED VIEW, and run \`DROP TABLESPACE ${name}\``,
    );
  });
  const tooOld = declared.length > 0 ? checkProtocol(3, view, "for tablespaces") : undefined;
  return tooOld ? [...stalls, tooOld] : stalls;
}
