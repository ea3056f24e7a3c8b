// What a running server says of its replication, in one round trip.
import { MEMBER_IDENTITY } from "../wire/pod.ts";
import { parseLsn, type Lsn, type Position } from "../wire/position.ts";
import { literal } from "./quote.ts";
import { rowOf, rowsOf, type Session } from "./session.ts";

export interface WalSender {
  pid: number;
  member: string;
  streaming: boolean;
  flushed: Lsn;
  replayed: Lsn;
}

export type Status =
  | { standby: false; position: Position; senders: WalSender[] }
  /** `streamingOn` is the timeline that it receives. */
  | { standby: true; received: Lsn; replayed: Lsn; streamingOn?: number };

type Row =
  | { standby: false; lsn: string; file: string; senders: [number, string, boolean, string, string][] | null }
  | { standby: true; received: string | null; replayed: string; timeline: number | null };

const QUERY = `
  select case when pg_is_in_recovery() then json_build_object(
    'standby', true, 'received', pg_last_wal_receive_lsn(), 'replayed', pg_last_wal_replay_lsn(),
    'timeline', (select received_tli from pg_stat_wal_receiver where status = 'streaming')
  ) else json_build_object(
    'standby', false, 'lsn', pg_current_wal_flush_lsn(), 'file', pg_walfile_name(pg_current_wal_flush_lsn()),
    'senders', (
      select json_agg(json_build_array(
        pid, application_name, state = 'streaming', coalesce(flush_lsn, '0/0'), coalesce(replay_lsn, '0/0')))
      from pg_stat_replication where usename = ${literal(MEMBER_IDENTITY)})
  ) end as status`;

export const timelineOfFile = (name: string): number => Number.parseInt(name.slice(0, 8), 16);

export async function readStatus(session: Session): Promise<Status> {
  const { status: row } = await rowOf<{ status: Row }>(session, { name: "status", text: QUERY });
  if (row.standby) {
    const replayed = parseLsn(row.replayed);
    const received = Math.max(replayed, parseLsn(row.received ?? "0/0"));
    return { standby: true, received, replayed, streamingOn: row.timeline ?? undefined };
  }
  const senders = (row.senders ?? []).map(([pid, member, streaming, flushed, replayed]) => ({
    pid,
    member,
    streaming,
    flushed: parseLsn(flushed),
    replayed: parseLsn(replayed),
  }));
  return { standby: false, position: { timeline: timelineOfFile(row.file), lsn: parseLsn(row.lsn) }, senders };
}

/** Unlike pg_stat_wal_receiver, this shows a receiver that is still connecting. */
export async function walReceivers(session: Session): Promise<number[]> {
  const sql = "select pid from pg_stat_get_activity(null) where backend_type = 'walreceiver'";
  return (await rowsOf<{ pid: number }>(session, sql)).map(({ pid }) => pid);
}
