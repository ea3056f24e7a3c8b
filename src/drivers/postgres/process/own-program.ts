// Runs one of the toolkit's programs beside a primary. Such a program is a process of its own, so that its work holds up
// no heartbeat of the agent. It reads one request, prints its news line by line, and may be killed at any point.
import { readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import * as programs from "../../system/programs.ts";
import type { Installation } from "../installation.ts";
import type { Hindrance } from "../logical/obstacles.ts";
import { majorOf } from "../session-settings.ts";
import { toolOptions } from "./tools.ts";

export type Request<Input> = Input & { installation: Installation & { major: number } };

/** Without `problems`, it may pass by itself. */
export interface Failure {
  message: string;
  problems?: Hindrance[];
}

/** It will not pass without a person. */
export class Hindered extends Error {
  readonly problems: Hindrance[];

  constructor(...problems: Hindrance[]) {
    super(problems.map(({ cause }) => cause).join("; "));
    this.problems = problems;
  }
}

/** Both ends come from one toolkit, so neither checks the other's words. */
type Line<News> = { news: News } | { failure: Failure };

export interface Listener<News> {
  onNews: (news: News) => void;
  signal: AbortSignal;
}

/** Received buffers are freed only by a collection, so a larger young generation would nearly double its memory. */
export function commandOf(name: string, { toolkit }: Installation): string[] {
  return [join(toolkit, "bin/node"), "--max-semi-space-size=1", join(toolkit, `${name}.cjs`)];
}

/** Returns when the program has ended, with what stopped it if it failed. */
export async function runOwnProgram<News>(
  name: string,
  installation: Installation,
  input: object,
  { onNews, signal }: Listener<News>,
): Promise<Failure | undefined> {
  const request = { ...input, installation: { ...installation, major: majorOf(installation) } };
  let failure: Failure | undefined;
  const onLine = (text: string): void => {
    const line = JSON.parse(text) as Line<News>;
    if ("news" in line) onNews(line.news);
    else failure = line.failure;
  };
  const options = { ...toolOptions(installation), input: JSON.stringify(request), onLine, signal };
  const { status, stderr } = await programs.attempt(commandOf(name, installation), options);
  if (status === 0) return undefined;
  return failure ?? { message: `the ${name} program ended early: ${stderr.trim() || "it was killed"}` };
}

/** The program's own end. */
export function serveAgent<Input, News>(
  name: string,
  carryOut: (request: Request<Input>, tell: (news: News) => void) => Promise<void>,
): void {
  process.title = `howdah-${name}`;
  const print = (line: Line<News>): void => void writeSync(1, `${JSON.stringify(line)}\n`);
  const fail = (error: Error): never => {
    print({ failure: { message: error.message, problems: error instanceof Hindered ? error.problems : undefined } });
    process.exit(1);
  };
  process.on("uncaughtException", fail);
  const request = JSON.parse(readFileSync(0, "utf8")) as Request<Input>;
  carryOut(request, (news) => print({ news })).then(() => process.exit(0), fail);
}
