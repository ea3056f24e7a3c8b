import type { StatementOrder } from "../../../wire/statements.ts";
import { readActivity, readStatements } from "../../activity/inside.ts";
import { lockTree, rankedSessions, REPORT_NOTE, type Activity } from "../../model/activity.ts";
import { print, type OutputOptions } from "../../output.ts";
import { refreshed } from "../../refresh.ts";
import { withSession, type ConnectionOptions } from "../../session.ts";
import { paragraphs } from "../../table.ts";
import { canRedraw, CLEAR_SCREEN, paint } from "../../terminal.ts";
import { locksText, statementsText, topText, type Screen } from "./text.ts";

export interface LookOptions extends ConnectionOptions, OutputOptions {
  member?: string;
}

export interface TopOptions extends LookOptions {
  all?: true;
  once?: true;
}

export interface QueriesOptions extends LookOptions {
  sort: StatementOrder;
  limit: number;
}

const REFRESH_MS = 2000;

/** A pipe gets whole lines. So does a terminal that does not know its size. */
const width = (): Screen => ({ columns: process.stdout.columns || undefined });

function noteLimits({ source }: Activity): void {
  if (source === "report") console.error(REPORT_NOTE);
}

export function top(cluster: string, options: TopOptions): Promise<void> {
  const { member, output, once, all = false } = options;
  return withSession(options, async (session, server) => {
    const read = (): Promise<Activity> => readActivity(session, { cluster, member }, "all");
    const activity = await read();
    if (canRedraw() && !output && !once) return keepShowing(activity, read, { all, server });
    noteLimits(activity);
    const data = output && { ...activity, sessions: rankedSessions(activity.sessions, true) };
    print(options, data, output ? "" : topText(activity, all, width()));
  });
}

/** It outlasts an outage, says so meanwhile, and follows the primary. */
async function keepShowing(
  first: Activity,
  read: () => Promise<Activity>,
  { all, server }: { all: boolean; server: string },
): Promise<void> {
  for await (const { seen: activity, trouble } of refreshed(first, read, { everyMs: REFRESH_MS, server })) {
    const head = paragraphs(trouble && paint(trouble, "bad"), activity.source === "report" && REPORT_NOTE);
    const { columns = Infinity } = width();
    const taken = head ? Math.ceil(head.length / columns) + head.split("\n").length : 0;
    const screen = { ...width(), rows: (process.stdout.rows || Infinity) - taken - 1 };
    console.log(CLEAR_SCREEN + paragraphs(head, topText(activity, all, screen)));
  }
}

export function locks(cluster: string, options: LookOptions): Promise<void> {
  return withSession(options, async (session) => {
    const activity = await readActivity(session, { cluster, member: options.member }, "locks");
    noteLimits(activity);
    const tree = lockTree(activity.sessions);
    const sessions = tree.map(({ pid, session, depth }) => ({ pid, depth, ...session }));
    print(options, { ...activity, sessions }, options.output ? "" : locksText(activity, tree, width()));
  });
}

export function queries(cluster: string, options: QueriesOptions): Promise<void> {
  return withSession(options, async (session) => {
    const statements = await readStatements(session, { cluster, member: options.member }, options);
    print(options, statements, statementsText(statements, width()));
  });
}
