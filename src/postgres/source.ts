// Another member, as a source of WAL and data.
import type pg from "pg";
import type { TlsInput } from "../wire/input.ts";
import { MEMBER_IDENTITY } from "../wire/pod.ts";
import { parseLsn, type Position } from "../wire/position.ts";
import { tlsFiles } from "./configuration.ts";
import type { Installation } from "./installation.ts";
import { connectionString } from "./quote.ts";
import { rowOf, withSession } from "./session.ts";

export interface Source {
  member: string;
  address: string;
}

/** For libpq. `name` is what the source counts acknowledgements by. */
export function connectionTo(installation: Installation, source: Source, name: string, key?: string): string {
  const tls = tlsFiles(installation);
  return connectionString({
    host: MEMBER_IDENTITY,
    hostaddr: source.address,
    port: installation.port,
    user: MEMBER_IDENTITY,
    dbname: "postgres",
    application_name: name,
    sslmode: "verify-full",
    sslrootcert: tls.ca,
    sslcert: tls.certificate,
    sslkey: key ?? tls.key,
    gssencmode: "disable",
    connect_timeout: 5,
    tcp_user_timeout: 10_000,
    keepalives_idle: 5,
    keepalives_interval: 2,
  });
}

/**
 * The flushed position of `source`, which must be on `timeline`. A replication connection needs none of the slots
 * that clients may have used up.
 */
export async function positionOf(
  { port }: Installation,
  source: Source,
  { tls, timeline, signal }: { tls: TlsInput; timeline: number; signal: AbortSignal },
): Promise<Position> {
  const server: pg.ClientConfig & { replication: string } = {
    host: source.address,
    port,
    user: MEMBER_IDENTITY,
    replication: "true",
    query_timeout: 5000,
    ssl: { ca: tls.ca, cert: tls.certificate, key: tls.key, servername: MEMBER_IDENTITY },
  };
  return withSession(
    server,
    async (session) => {
      const { cluster_name: name } = await rowOf<{ cluster_name: string }>(session, "SHOW cluster_name");
      const system = await rowOf<{ timeline: number | string; xlogpos: string }>(session, "IDENTIFY_SYSTEM");
      if (name === source.member && Number(system.timeline) === timeline) {
        return { timeline, lsn: parseLsn(system.xlogpos) };
      }
      throw new Error(
        `${source.address} is ${name} on timeline ${system.timeline}, not ${source.member} on ${timeline}`,
      );
    },
    signal,
  );
}
