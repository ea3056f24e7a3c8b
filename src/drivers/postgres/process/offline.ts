// Work on a copy of the data before it serves, on a private server that by default flushes nothing.
import type { Parameters } from "../configuration/configuration.ts";
import { readRecoveryNeeds } from "../data/control.ts";
import type { Installation } from "../installation.ts";
import { PrivateServer } from "./private-server.ts";

export interface OfflineCopy {
  installation: Installation;
  version: number;
  parameters: Parameters;
  signal: AbortSignal;
}

/** The server is shut down cleanly once `work` has succeeded, and killed otherwise. The caller flushes the volumes. */
export async function withOfflineServer<T>(
  { installation, version, parameters, signal }: OfflineCopy,
  imposed: Parameters,
  work: (server: Installation) => Promise<T>,
): Promise<T> {
  const { max_prepared_transactions: prepared = 0 } = (await readRecoveryNeeds(installation)).limits;
  const server = new PrivateServer(installation);
  const interrupt = (): void => void server.kill().catch(() => undefined);
  signal.addEventListener("abort", interrupt);
  try {
    await server.start(version, parameters, { max_prepared_transactions: String(prepared), fsync: "off", ...imposed });
    await server.ready(signal);
    const result = await work(server.installation);
    await server.stop(signal);
    return result;
  } finally {
    signal.removeEventListener("abort", interrupt);
    await server.kill();
  }
}
