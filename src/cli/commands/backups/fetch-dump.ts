// Brings a dump from a repository to a local folder. The primary's pod reads it, as only that has the keys.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { memberOrdinal } from "../../../api/names.ts";
import { fetchDump } from "../../../drivers/dumps/fetch.ts";
import { DUMPS_FOLDER, folderOf, ROLES } from "../../../drivers/dumps/layout.ts";
import { findDump, type Found, type Reader } from "../../../drivers/dumps/stored.ts";
import { configurationPath, directoryOf } from "../../../drivers/pgbackrest/configuration.ts";
import { StoreError } from "../../../drivers/pgbackrest/failure.ts";
import { pgBackRestIn } from "../../../drivers/pgbackrest/pgbackrest.ts";
import { hasCode } from "../../../drivers/system/files.ts";
import { isDumpLabel } from "../../../rules/backups/dumps.ts";
import { formatBytes } from "../../../rules/plan/lifecycle/volumes.ts";
import { paths } from "../../../wire/pod.ts";
import { interruptible } from "../../interruption.ts";
import { execIn, needsKubectl } from "../../kubectl.ts";
import { requireRepository } from "../../session.ts";
import { download, requireNew } from "./download.ts";
import { servingCluster, type DumpOptions } from "./dump.ts";

const NOT_THERE = {
  absent: "is not there",
  broken: "is incomplete",
  newer: "has a format that only a later `howdah` reads",
};

export async function fetch(name: string, label: string, options: DumpOptions): Promise<void> {
  const list = `See \`howdah backups ${name}\`.`;
  if (!isDumpLabel(label)) throw new Error(`${label} is not the label of a dump. ${list}`);
  const { file: folder = `${name}-${label}`, repository } = options;
  requireNew("folder", folder);
  const { cluster, primary, namespace } = await servingCluster(name, options);
  requireRepository(cluster, repository);

  const stores = (cluster.status?.repositories ?? [])
    .filter((each) => each.name === (repository ?? each.name))
    .flatMap((each) => each.copies?.map((copy) => `${each.name}.${memberOrdinal(copy.name)}`) ?? [each.name]);
  const answers: string[] = [];
  for (const store of stores) {
    const reader = (signal?: AbortSignal): Reader =>
      readerOf(execIn(primary, { ...options, namespace }), store, signal);
    const found = await findDump(reader(), label).catch((error: unknown) => {
      if (error instanceof StoreError) return error;
      throw error;
    });
    if (found instanceof StoreError) answers.push(`${store} cannot be read: ${found.message}`);
    else if (found.is === "whole") return interruptible((signal) => save(reader(signal), found, folder));
    else answers.push(`in ${store} it ${NOT_THERE[found.is]}`);
  }
  throw new Error(`Dump ${label} cannot be fetched: ${answers.join("; ")}. ${list}`);
}

/** The agent wrote this configuration when it listed the store's dumps. */
function readerOf(exec: string[], store: string, signal?: AbortSignal): Reader {
  const config = configurationPath({ directory: directoryOf(paths.run, store, DUMPS_FOLDER) });
  return (args) =>
    new Promise<Buffer>((resolve, reject) => {
      const argv = [...exec, pgBackRestIn(paths.toolkit), `--config=${config}`, ...args];
      execFile("kubectl", argv, { encoding: "buffer", maxBuffer: Infinity, signal }, (error, output, complaint) => {
        if (!error) resolve(output);
        else if (signal?.aborted) reject(signal.reason as Error);
        else if (hasCode(error, "ENOENT")) reject(Object.assign(new Error(error.message), { code: error.code }));
        else reject(new StoreError(Number(error.code), complaint.toString()));
      }).stdin?.end();
    }).catch(needsKubectl("dump"));
}

async function save(read: Reader, dump: Extract<Found, { is: "whole" }>, folder: string): Promise<void> {
  const { label, pieces, databases } = dump.manifest;
  const total = pieces.reduce((sum, { bytes }) => sum + bytes, 0);
  console.error(`Fetching dump ${label}, ${formatBytes(total)}`);
  let [done, tenths] = [0, 0];
  await download("folder", folder, (partial) =>
    fetchDump(read, dump, partial, ({ bytes }) => {
      const before = tenths;
      tenths = Math.floor((10 * (done += bytes)) / total);
      if (tenths > before && done < total) console.error(`${10 * tenths}%`);
    }),
  );
  console.log(`Wrote ${join(folder, ROLES)}, which psql reads, and these, which pg_restore reads:`);
  for (const database of databases) console.log(join(folder, folderOf(database)));
}
