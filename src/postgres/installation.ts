import { join } from "node:path";

/** Where one PostgreSQL keeps its files. Its programs are found on the image's PATH. */
export interface Installation {
  data: string;
  /** Where `pg_wal` points, if WAL has a volume of its own. */
  wal?: string;
  /** For the socket and for generated files. It is in memory, and is emptied with the pod. */
  run: string;
  port: number;
  busybox: string;
  /** Parameters that suit the machine. */
  defaults?: Record<string, string>;
}

export const walDirectory = ({ data }: Installation): string => join(data, "pg_wal");

export const configurationFile = ({ run }: Installation): string => join(run, "postgresql.conf");

/** The working directory of every tool, by which a new agent finds those that an old one left running. */
export const toolDirectory = ({ run }: Installation): string => join(run, "tools");

export const socketFile = ({ run, port }: Installation): string => join(run, `.s.PGSQL.${port}`);
