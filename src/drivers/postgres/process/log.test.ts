import { expect, test } from "vitest";
import { isFatalToServer, parseLog } from "./log.ts";

test("an entry takes in its notes and continued lines", () => {
  const text = '[7] 42P01 app@shop ERROR:  no "a@b LOG:  x"\n[7] 42P01 app@shop STATEMENT:  select\n\t1\n';
  expect(parseLog(text.trimEnd())).toEqual([
    {
      severity: "ERROR",
      message: 'no "a@b LOG:  x"',
      pid: 7,
      sqlstate: "42P01",
      user: "app",
      database: "shop",
      notes: { statement: "select\n1" },
    },
  ]);
});

test("the end of the text is no part of the last message", () => {
  expect(parseLog("[1] 00000 LOG:  ready\n")).toMatchObject([{ message: "ready", sqlstate: undefined }]);
});

test("what a library prints is kept as it is", () => {
  expect(parseLog("Segmentation fault\n")).toMatchObject([{ severity: "LOG", message: "Segmentation fault" }]);
});

test("a client's fatal error is not the server's", () => {
  const entries = parseLog("[2] 28P01 app@app FATAL:  wrong password\n[1] 53100 FATAL:  no space left\n");
  expect(entries.map(isFatalToServer)).toEqual([false, true]);
});
