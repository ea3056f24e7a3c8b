// Logical replication does not carry sequences.
import { literal } from "../quote.ts";
import { namesOf, rowsOf, type Session } from "../session.ts";
import type { Pair } from "./copy.ts";
import { batchesOf, IS_CONFIGURATION, IS_USERS } from "./tables.ts";

/** Each sequence is locked until its statement ends. */
const AT_ONCE = 500;

interface Value {
  name: string;
  value: string;
  isCalled: boolean;
}

const namesWhere = (also: string): string =>
  `select c.oid::regclass::text as name from pg_class c where relkind = 'S' and (${IS_USERS} or ${IS_CONFIGURATION} or ${also})`;
const CALLED = `select name, pg_sequence_last_value(name::regclass)::text as value from unnest($1::text[]) as name`;
const SET = `select count(setval(name::regclass, value, called))
  from unnest($1::text[], $2::int8[], $3::bool[]) as given (name, value, called)`;

async function valuesOf(session: Session, names: string[]): Promise<Value[]> {
  const known = await rowsOf<{ name: string; value: string | null }>(session, CALLED, [names]);
  // The function says nothing of one that is new, or was restarted. To select from each takes much longer.
  const selects = known
    .filter(({ value }) => value === null)
    .map(
      ({ name }) => `select ${literal(name)} as name, last_value::text as value, is_called as "isCalled" from ${name}`,
    );
  const answers = selects.length > 0 ? [await session.query<Value>(selects.join(";"))].flat() : [];
  return [
    ...known.flatMap(({ name, value }) => (value === null ? [] : [{ name, value, isCalled: true }])),
    ...answers.flatMap(({ rows }) => rows),
  ];
}

export async function copySequences({ from, to }: Pair, also: string): Promise<void> {
  const names = await namesOf(from, namesWhere(also));
  let written: Promise<unknown> = Promise.resolve();
  for (const batch of batchesOf(names, AT_ONCE)) {
    const [values] = await Promise.all([valuesOf(from, batch), written]);
    const columns = (["name", "value", "isCalled"] as const).map((column) => values.map((each) => each[column]));
    written = to.query(SET, columns);
  }
  await written;
}
