import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { seeded, trickyText } from "../../../test/properties.ts";
import { formatLsn } from "../../wire/position.ts";
import { objectionTo, renderHba, renderParameters } from "./configuration/configuration.ts";
import { readBackupLabel, readControl } from "./data/control.ts";
import { LOG_LINE_PREFIX, parseLog } from "./process/log.ts";
import { connectionString, identifier, literal } from "./quote.ts";
import { segmentName } from "../../wire/wal.ts";

/** The text of one token that is quoted by PostgreSQL's rules, if nothing of `quoted` lies outside it. */
function unquoted(quoted: string, token: RegExp, escape: RegExp) {
  const controls: Record<string, string> = { "\\n": "\n", "\\r": "\r", "\\t": "\t", "\\b": "\b", "\\f": "\f" };
  return token.exec(quoted)?.[1]?.replace(escape, (pair) => controls[pair] ?? pair.slice(1));
}

test.each([
  ["an identifier", identifier, /^"((?:[^"]|"")*)"$/, /""/g],
  ["a literal", literal, /^E'((?:[^'\\]|''|\\[^])*)'$/, /''|\\[^]/g],
  ["a parameter", (a: string) => renderParameters({ a }), /^a = '((?:[^'\\\n]|''|\\[^\n])*)'\n$/, /''|\\[^]/g],
  ["a connection's option", (a: string) => connectionString({ a }), /^a='((?:[^'\\]|\\['\\])*)'$/, /\\[^]/g],
])("any text is one token as %s, and reads back", (_, quote, token, escape) => {
  fc.assert(
    fc.property(trickyText, (text) => unquoted(quote(text), token, escape) === text),
    seeded(),
  );
});

test("an HBA rule is refused, or is one line that leaves the others as they are", () => {
  const linesOf = (hba: string[]) =>
    renderHba({ parameters: {}, hba }, { admitsClients: true })
      .replace(/\\\r*\n/g, "")
      .split(/[\n\r\0]/);
  const own = linesOf([]);
  const property = fc.property(fc.array(trickyText, { maxLength: 2 }), (hba) => {
    const objection = objectionTo({ parameters: {}, hba });
    if (objection) expect(objection).toContain("must be one line");
    else expect(linesOf(hba)).toEqual(own.toSpliced(-3, 0, ...hba));
  });
  fc.assert(property, seeded(1000));
});

function dataDirectory() {
  const data = mkdtempSync(join(tmpdir(), "control-"));
  onTestFinished(() => rmSync(data, { recursive: true }));
  mkdirSync(join(data, "global"));
  return data;
}

test("a control file that is cut short says nothing, and any other is read without a throw", async () => {
  const data = dataDirectory();
  const property = fc.asyncProperty(
    fc.uint8Array({ maxLength: 100, size: "max" }),
    fc.boolean(),
    async (bytes, low) => {
      if (low) bytes.fill(0, 38, 40);
      writeFileSync(join(data, "global/pg_control"), bytes);
      const control = await readControl(data);
      if (bytes.length < 52) expect(control).toBeUndefined();
      else if (low) expect(BigInt(control!.checkpoint.lsn)).toBe(Buffer.from(bytes).readBigUInt64LE(32));
    },
  );
  await fc.assert(property, seeded(100));
});

test("a backup label gives its own checkpoint, whatever the backup is called", async () => {
  const data = dataDirectory();
  const position = fc.record({ timeline: fc.integer({ min: 1 }), lsn: fc.maxSafeNat() });
  const property = fc.asyncProperty(position, position, trickyText, async (own, other, name) => {
    const head = (at: typeof own) =>
      `START WAL LOCATION: ${formatLsn(at.lsn)} (file ${segmentName(at, 2 ** 24)})\nCHECKPOINT LOCATION: ${formatLsn(at.lsn)}\n`;
    writeFileSync(join(data, "backup_label"), `${head(own)}BACKUP METHOD: streamed\nLABEL: ${name}${head(other)}`);
    expect(await readBackupLabel(data)).toEqual(own);
  });
  await fc.assert(property, seeded(100));
});

test("a message of any lines stays one entry of the log, under its own severity", () => {
  const prefix = LOG_LINE_PREFIX.replace("%p", "7").replace("%e", "22000").replace("%q%u@%d", "app@app");
  const property = fc.property(trickyText, (text) => {
    const message = `${text}\n[1] XX000 PANIC:  ${text}`;
    const entries = parseLog(`${prefix}ERROR:  ${message.replaceAll("\n", "\n\t")}\n`);
    expect(entries).toMatchObject([{ severity: "ERROR", user: "app", message }]);
  });
  fc.assert(property, seeded());
});
