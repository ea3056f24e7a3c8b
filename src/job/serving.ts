// A job that does not end: it restores data, and others read that over the network until its pod is deleted.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tlsFiles, writeTlsFiles } from "../drivers/postgres/configuration/tls.ts";
import { readRecoveryNeeds } from "../drivers/postgres/data/control.ts";
import type { PrivateServer } from "../drivers/postgres/process/private-server.ts";
import { identifier } from "../drivers/postgres/quote.ts";
import type { TlsInput } from "../wire/input.ts";
import { SERVING_STEP } from "../wire/job.ts";
import type { Work } from "./restore.ts";

const LIFE_CHECK_MS = 1000;

export interface Listener {
  tls: TlsInput;
  addresses?: string;
}

/** The one login from the network. */
interface Reader {
  /** The name in its certificate. */
  identity: string;
  role: string;
  databases: "all" | "replication";
}

export async function listen(
  work: Work,
  server: PrivateServer,
  { tls, addresses = "*" }: Listener,
  { identity, role, databases }: Reader,
): Promise<void> {
  const { installation } = work;
  const [hba, ident] = [join(installation.run, "reader-hba.conf"), join(installation.run, "reader-ident.conf")];
  await writeTlsFiles(installation, tls);
  await writeFile(hba, `local all all trust\nhostssl ${databases} ${identifier(role)} all cert map=reader\n`);
  await writeFile(ident, `reader ${identifier(identity)} ${identifier(role)}\n`);
  const files = tlsFiles(installation);
  const { max_prepared_transactions: prepared = 0 } = (await readRecoveryNeeds(installation)).limits;
  await server.start(work.version, work.parameters, {
    ...{ listen_addresses: addresses, hba_file: hba, ident_file: ident },
    ...{ ssl: "on", ssl_ca_file: files.ca, ssl_cert_file: files.serverCertificate, ssl_key_file: files.serverKey },
    max_prepared_transactions: String(prepared),
    fsync: "off",
  });
  await server.ready(work.signal);
}

/** It ends only by failing, when the server does. */
export async function serve(work: Work, server: PrivateServer, message: string): Promise<never> {
  work.onProgress(SERVING_STEP, message);
  for (;;) {
    await sleep(LIFE_CHECK_MS);
    await server.ready();
  }
}
