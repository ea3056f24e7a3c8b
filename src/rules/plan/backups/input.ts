// What the agents are told about backups.
import { DEFAULT_RETENTION } from "../../../api/backups.ts";
import { backupTypes, type BackupsInput, type Destination } from "../../../wire/backups.ts";
import type { View } from "../view.ts";
import { requestOf, requestOfData } from "./bootstrap.ts";
import { dumpOrdersOf } from "./dumps.ts";
import { originOf } from "./origin.ts";
import { storesRevision, type Repository } from "./repositories.ts";
import { requestsOf } from "./requests.ts";
import { schedulesOf, walBudgetOf } from "./schedules.ts";
import { flushForTables } from "./tables.ts";
import { isLive } from "../sides/term.ts";
import { flushForMoments } from "../clones/moments.ts";

const COMPRESSION = { zstd: "zst", lz4: "lz4", gzip: "gz", none: "none" };

export function backupsInputOf(view: View): BackupsInput | undefined {
  const { repositories, state } = view;
  const bootstrapping = view.record === undefined && !view.members.some(({ notes }) => notes.joined);
  const origin = bootstrapping ? originOf(view) : undefined;
  if (repositories.length === 0 && !origin) return undefined;

  const unknown = repositories.find(({ group, stores, copies }) => stores.length === 0 || copies.length < group.count);
  const unreached = unknown && (unknown.refusal?.cause ?? `repository ${unknown.spec.name} has no volumes yet`);
  const refused = origin && "kind" in origin;
  // The side that a cutover has left may be deleted at any moment.
  const lastWal = isLive(view) ? undefined : `term ${state.term ?? 0}`;
  return {
    bootstrap: view.firstMember === undefined ? requestOfData(view) : requestOf(view.cluster),
    writer: view.cluster.metadata.uid,
    absences: state.absences,
    revision: storesRevision(repositories),
    destinations: repositories.flatMap((repository) => destinationsOf(view, repository)),
    requests: requestsOf(view),
    flush:
      (state.succession?.kind === "restore" ? state.succession.id : undefined) ??
      flushForTables(view) ??
      state.drill?.id ??
      lastWal ??
      flushForMoments(view),
    origin: refused ? undefined : origin,
    undecidable: bootstrapping ? unreached : undefined,
    originRefusal: refused ? origin.cause : undefined,
  };
}

export function dueOf({ spec }: Repository, now: number): Destination["due"] {
  const { runs } = schedulesOf(spec, now);
  return Object.fromEntries(
    backupTypes.map((type) => [type, runs[type]?.last]).filter(([, last]) => last !== undefined),
  ) as Destination["due"];
}

function destinationsOf(view: View, repository: Repository): Destination[] {
  const { compression } = repository.spec;
  const { full, days = DEFAULT_RETENTION.days } = repository.spec.retention;
  const retention = full === undefined ? { days } : { full };
  const orders = {
    due: dueOf(repository, view.now),
    walBudget: walBudgetOf(repository.spec),
    fromStandby: view.spec.backups?.from === "Standby" || undefined,
    dumps: dumpOrdersOf(view, repository),
  };
  return repository.stores.map((store) => ({ ...store, compression: COMPRESSION[compression], retention, ...orders }));
}
