// A user's own query. It runs under a role that can read and nothing else, and not merely in a read-only transaction.
import type pg from "pg";
import type { Metrics } from "../../prometheus/metrics.ts";
import { MONITOR_IDENTITY, type QueryInput } from "../../../wire/sql.ts";
import type { Installation } from "../installation.ts";
import { AS_TEXT, localLogin, rowsOf, withSession, type Session } from "../session.ts";
import { majorOf, unhindered } from "../session-settings.ts";
import { numberIn, type Row } from "./server.ts";

/** They are parsed beside the heartbeats, and each is a series for good. */
const MOST_ROWS = 1000;
const LONGEST_LABEL = 256;

export function runQuery(installation: Installation, query: QueryInput, signal: AbortSignal): Promise<Row[]> {
  const server = localLogin(
    installation,
    { user: MONITOR_IDENTITY, database: query.database },
    {
      ...unhindered(majorOf(installation)),
      statement_timeout: String(query.timeoutMs),
      default_transaction_read_only: "on",
    },
  );
  const fetch = async (session: Session): Promise<Row[]> => {
    await session.query("begin read only");
    // The extended protocol takes a single statement, so the text cannot end the transaction.
    await session.query({
      text: `declare metrics no scroll cursor for ${query.sql}`,
      queryMode: "extended",
    } as pg.QueryConfig);
    return rowsOf<Row>(session, `fetch ${MOST_ROWS + 1} from metrics`);
  };
  return withSession({ ...server, types: AS_TEXT }, fetch, signal);
}

const legal = (name: string): string => name.replace(/\W/g, "_").replace(/^(?=\d|__)/, "x");

/** Each column that is no label is a metric. Adds what it can, and answers with why it could not add the rest. */
export function addRows(metrics: Metrics, { name, labels: labelled }: QueryInput, rows: Row[]): string | undefined {
  if (rows.length > MOST_ROWS) return `it gives more than ${MOST_ROWS} rows`;
  const absent = labelled.find((column) => rows[0] && !Object.hasOwn(rows[0], column));
  if (absent !== undefined) return `it has no column ${absent}, which its labels name`;

  let fault: string | undefined;
  for (const row of rows) {
    const labels = Object.fromEntries(labelled.map((column) => [legal(column), row[column]?.slice(0, LONGEST_LABEL)]));
    for (const column of Object.keys(row).filter((each) => !labelled.includes(each))) {
      const value = numberIn(row[column]);
      if (Number.isNaN(value)) fault = `its column ${column} is neither a number nor among its labels`;
      const help = `Column ${column} of the query ${name}.`;
      if (!metrics.add(legal(`${name}_${column}`), help, value, { labels, type: "untyped" })) {
        fault = "two of its rows have the same labels, or another metric has its name";
      }
    }
  }
  return fault;
}
