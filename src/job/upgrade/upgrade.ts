// A major upgrade of a copy of the data. The cluster serves until all is checked and the copy has caught up.
import { rm } from "node:fs/promises";
import { beginIncarnation, readIncarnation } from "../../drivers/pgbackrest/incarnation.ts";
import { refreshCollations } from "../../drivers/postgres/maintenance/collations.ts";
import { checkExtensions } from "../../drivers/postgres/compatibility/checks.ts";
import { initdbOptionsFor, readFacts, type Facts } from "../../drivers/postgres/compatibility/facts.ts";
import type { Parameters } from "../../drivers/postgres/configuration/configuration.ts";
import { readControl } from "../../drivers/postgres/data/control.ts";
import {
  empty,
  flushVolumes,
  preparedData,
  requireVersion,
  runInitdb,
} from "../../drivers/postgres/data/data-directory.ts";
import { configurePrivately, PrivateServer } from "../../drivers/postgres/process/private-server.ts";
import { localServer, rowOf, withSession } from "../../drivers/postgres/session.ts";
import { checkSorting } from "../../drivers/postgres/sorting/check.ts";
import { loadSorting } from "../../drivers/postgres/sorting/orders.ts";
import { noTimeouts } from "../../drivers/postgres/session-settings.ts";
import { asClient, run } from "../../drivers/postgres/process/tools.ts";
import type { AgentInput } from "../../wire/input.ts";
import type { JobInput } from "../../wire/job.ts";
import type { Position } from "../../wire/position.ts";
import type { JobResult, Work } from "../restore.ts";
import { checkConfiguration, checkSpace, columnMarkRemoval } from "./checks.ts";
import { consequences } from "./consequences.ts";
import { OldCluster } from "./old-cluster.ts";
import { modeFor, pgUpgrade, type Upgrade } from "./pg-upgrade.ts";

type UpgradeJob = JobInput & { kind: "upgrade" };

export interface Surroundings {
  input: AgentInput;
  /** The folder of the cluster's incarnations, from its namespace on. */
  folder: string;
  /** Waits until the primary has stopped, and answers with where. */
  end(): Promise<Position>;
}

interface Rehearsal {
  obstacles: string[];
  /** The collations whose indexes have to be built again. */
  changed: string[];
  upgrade: Upgrade;
  parameters: Parameters;
  /** SQL that the old data needs first. */
  preparation: string | undefined;
}

const refused = (findings: string[]): JobResult => ({ phase: "Refused", message: findings.join(". "), findings });

export async function upgrade(work: Work, job: UpgradeJob, around: Surroundings): Promise<JobResult> {
  const { installation, signal, onProgress } = work;
  if (job.end) throw new Error("its pod was interrupted after the primary had stopped");
  const wrongImage = await requireVersion(installation, job.version).catch((error: Error) => error.message);
  if (wrongImage) return refused([`${wrongImage}. Set postgres.image to one of that version`]);

  const copy = new OldCluster(installation, around.input.postgres.version);
  onProgress("copy", "Copying the data from the primary");
  await empty(installation);
  await copy.make(job.primary, around.input.tls, signal);
  onProgress("check", `Checking the data against PostgreSQL ${job.version}`);
  const facts = await readFacts(copy);
  const { obstacles, changed, ...rehearsed } = await rehearse(work, job, { copy, facts, input: around.input });
  const { unaccepted, findings } = consequences(facts, changed, job);
  if (obstacles.length + unaccepted.length > 0) return refused([...obstacles, ...unaccepted]);
  const how = `from PostgreSQL ${facts.version} to ${job.version}, in ${rehearsed.upgrade.mode} mode`;
  if (job.checkOnly) return { message: `Nothing stands in the way of an upgrade ${how}`, findings };

  await copy.catchUp();
  onProgress("follow", "The copy follows the primary");
  const end = await around.end();
  onProgress("upgrade", `Upgrading ${how}`);
  await copy.finish(end, rehearsed.preparation, signal);
  const old = copy.installation;
  const parent = await readIncarnation(old.data, (await readControl(old.data))?.systemId ?? "");
  const objection = await pgUpgrade(rehearsed.upgrade, false);
  if (objection) throw new Error(objection);
  if (job.reindex) await reindex(work, job.version, rehearsed.parameters);

  await beginIncarnation(installation.data, `${around.folder}/${parent.id}`);
  // The new data has the same tablespaces, each in a folder of its own version.
  await empty(old, facts.version);
  for (const path of [old.data, old.wal]) if (path) await rm(path, { recursive: true });
  await flushVolumes(installation);
  return { message: `The data is upgraded ${how}`, findings, data: await preparedData(installation) };
}

async function rehearse(
  { installation, signal }: Work,
  { version }: UpgradeJob,
  { copy, facts, input }: { copy: OldCluster; facts: Facts; input: AgentInput },
): Promise<Rehearsal> {
  const obstacles: string[] = [];
  await runInitdb(installation, initdbOptionsFor(facts, version), signal).catch((error: Error) => {
    obstacles.push(`The new image cannot make a data directory like the old: ${error.message}`);
    const template = { ...facts.template, collate: "C", ctype: "C", provider: "libc" as const };
    return runInitdb(installation, initdbOptionsFor({ ...facts, template }, version), signal);
  });

  const server = new PrivateServer(installation);
  await server.start(version, {});
  await server.ready(signal);
  const [extensions, locales, preparation] = await withSession(
    localServer(server.installation),
    async (session) =>
      [
        await checkExtensions(session, facts),
        await checkSorting(session, facts, await loadSorting(copy.installation)),
        await columnMarkRemoval(session),
      ] as const,
  );
  await server.stop(signal);

  const { findings, accepted } = await checkConfiguration(installation, version, { ...input.postgres, tls: input.tls });
  const mode = await modeFor(copy.installation.data, installation.data);
  const size = "select sum(pg_database_size(oid))::float8 as bytes from pg_database";
  const copied = mode === "copy" ? (await copy.sql((session) => rowOf<{ bytes: number }>(session, size))).bytes : 0;
  obstacles.push(...extensions, ...locales.missing, ...findings, ...(await checkSpace(installation, facts, copied)));

  // pg_upgrade has one set of options for both servers, which can name no timeout that only the new one knows.
  await configurePrivately(server.installation, accepted, noTimeouts(version));
  const upgrade = { copy, target: server.installation, version, mode };
  const objection = await pgUpgrade(upgrade, true);
  return {
    obstacles: objection ? [...obstacles, objection] : obstacles,
    changed: locales.changed,
    upgrade,
    parameters: accepted,
    preparation,
  };
}

async function reindex(
  { installation, signal, onProgress }: Work,
  version: number,
  parameters: Parameters,
): Promise<void> {
  onProgress("upgrade", "Building every index again");
  const server = new PrivateServer(installation);
  await server.start(version, parameters);
  await server.ready(signal);
  await run(installation, ["reindexdb", "--all"], { ...asClient(server.installation), signal });
  await refreshCollations(server.installation, version);
  await server.stop(signal);
}
