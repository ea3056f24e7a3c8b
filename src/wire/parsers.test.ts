import { PassThrough } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import type * as z from "zod/mini";
import { outcomeOf, seeded, trickyText } from "../../test/properties.ts";
import { decode } from "./codec.ts";
import { heartbeat } from "./heartbeat.ts";
import { agentInput } from "./input.ts";
import { jobReport } from "./job.ts";
import { LONGEST_LINE, onLines } from "../drivers/system/lines.ts";
import { Metrics } from "../drivers/prometheus/metrics.ts";
import { call, notice } from "./pooler.ts";
import { formatLsn, parseLsn } from "./position.ts";
import { clusterRecord } from "./record.ts";
import { memberReport } from "./report.ts";

const schemas: z.ZodMiniType[] = [heartbeat, agentInput, jobReport, call, notice, clusterRecord, memberReport];

test("any text is refused without a throw, and the reason does not quote it", () => {
  const text = fc.oneof(
    trickyText,
    fc.json(),
    fc.json().map((json) => `{"format":1,"key":"SECRET","x":${json}`),
  );
  const property = fc.property(fc.constantFrom(...schemas), text, (schema, given) => {
    expect(decode(schema, given)).toEqual({ ok: false, error: expect.not.stringContaining("SECRET") });
  });
  fc.assert(property, seeded());
});

test("what a later version adds is dropped, whatever it is called", () => {
  const key = fc.oneof(fc.constantFrom("__proto__", "constructor"), trickyText);
  const property = fc.property(key, fc.json(), (name, json) => {
    const decoded = decode(call, `{${JSON.stringify(name)}:${json},"format":1,"pod":"a"}`);
    expect(decoded).toStrictEqual({ ok: true, value: { format: 1, pod: "a" } });
  });
  fc.assert(property, seeded());
});

test("a megabyte that is wrong in every place, or nested without end, is refused", () => {
  for (const value of [`[${"0,".repeat(500_000)}0]`, "[".repeat(500_000) + "]".repeat(500_000)]) {
    const decoded = decode(memberReport, `{"format":1,"podUid":"","address":"","pendingRestart":${value}}`);
    expect(decoded).toEqual({ ok: false, error: "it has a missing or unknown value" });
  }
});

async function linesOf(text: string, cuts: number[]) {
  const [bytes, stream, heard] = [Buffer.from(text), new PassThrough(), [] as string[]];
  onLines(stream, (line) => heard.push(line));
  const ends = [...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  for (const [at, end] of ends.entries()) {
    if (!stream.destroyed) stream.write(bytes.subarray(ends[at - 1] ?? 0, end));
    await turn();
  }
  return { heard, destroyed: stream.destroyed };
}

test("lines are heard whole wherever the bytes are cut, up to the first that is too long", async () => {
  const long = fc.constantFrom(0, 1).map((more) => "x".repeat(LONGEST_LINE + more));
  const line = fc.oneof({ weight: 9, arbitrary: trickyText.map((text) => text.replaceAll("\n", "")) }, long);
  const property = fc.asyncProperty(fc.array(line), fc.array(fc.nat()), async (lines, cuts) => {
    const excess = lines.findIndex(({ length }) => length > LONGEST_LINE);
    expect(await linesOf(`${lines.map((each) => `${each}\n`).join("")}unfinished`, cuts)).toEqual({
      heard: excess < 0 ? lines : lines.slice(0, excess),
      destroyed: excess >= 0,
    });
  });
  await fc.assert(property, seeded(100));
});

test("a WAL location reads back exactly, and other text is refused in words", () => {
  const property = fc.property(fc.maxSafeNat(), trickyText, (lsn, text) => {
    expect(parseLsn(formatLsn(lsn))).toBe(lsn);
    const outcome = outcomeOf(() => parseLsn(text));
    expect(outcome instanceof Error ? outcome.message : text).toMatch(/is not a WAL location|^[\da-f]+\/[\da-f]+$/i);
  });
  fc.assert(property, seeded());
});

test("no label and no help text can add a line or a label to the metrics", () => {
  const label = trickyText.filter((text) => text !== "");
  const property = fc.property(trickyText, label, fc.double({ noNaN: true }), (help, text, value) => {
    const metrics = new Metrics();
    metrics.add("a", help, value, { labels: { name: text } });
    const [first, , sample = "", ...rest] = metrics.text.split("\n");
    expect([first?.slice(0, 9), rest]).toEqual(["# HELP a ", [""]]);
    // The exposition format has these three escapes and no other.
    const [, quoted = "", number = ""] = /^a\{name="((?:[^"\\]|\\["\\n])*)"\} (\S+)$/.exec(sample) ?? [];
    expect(quoted.replace(/\\(.)/g, (_, escaped: string) => (escaped === "n" ? "\n" : escaped))).toBe(text);
    expect(Number(number.replace("Inf", "Infinity")) === value).toBe(true);
  });
  fc.assert(property, seeded());
});
