// Where `bootstrap.restore` points.
import type { RestoreSource, StoreInput } from "../../../wire/backups.ts";
import { stall, type Stall } from "../finding.ts";
import type { View } from "../view.ts";
import { accessTo, clusterFolder } from "./locations.ts";

export function originOf(view: View): RestoreSource | Stall | undefined {
  const { from, target = {} } = view.spec.bootstrap?.restore ?? {};
  if (!from || !view.referenced) return undefined;
  const { cluster, incarnation, namespace = view.cluster.metadata.namespace ?? "" } = from;
  const access = accessTo(from, view.referenced, "bootstrap.restore.from");
  if ("kind" in access) return access;
  const source = (stores: StoreInput[]): RestoreSource => ({ stores, incarnation, target });

  const { location, passphrase } = access;
  if (location) {
    const path = clusterFolder(access.path, namespace, cluster);
    return source([{ id: "bootstrap.restore.from", repository: "", location, passphrase, path }]);
  }

  // Only a cluster in the same namespace lends its keys, which whoever wrote this spec could read anyway.
  const lent = namespace === view.cluster.metadata.namespace && cluster !== view.name ? (view.lentStores ?? []) : [];
  const own = view.repositories
    .filter(({ spec }) => !spec.volume || cluster === view.name)
    .flatMap(({ stores }) => stores);
  const rebased = own.map((store) => ({
    ...store,
    path: clusterFolder(store.path.replace(/(\/[^/]+){2}$/, ""), namespace, cluster),
  }));
  for (const stores of [lent, rebased]) {
    const name = from.repository ?? stores[0]?.repository;
    const found = stores.filter(({ repository }) => repository === name);
    if (found.length > 0) {
      return source(
        found.map((store) => ({ ...store, id: `${cluster}.${store.id}`, passphrase: passphrase ?? store.passphrase })),
      );
    }
  }
  const wanted = from.repository === undefined ? "a repository" : `the repository ${from.repository}`;
  return stall(
    "NoSuchRepository",
    `bootstrap.restore.from needs ${wanted}, and neither a running PgCluster ${cluster} in this namespace nor this spec has it`,
    "correct the names, or give the location itself with s3, gcs or azure",
  );
}
