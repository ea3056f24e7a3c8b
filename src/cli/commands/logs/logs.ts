import { setTimeout as sleep } from "node:timers/promises";
import type { KubeClient } from "../../../drivers/kubernetes/client.ts";
import type { Pod } from "../../../api/resources.ts";
import { notesOf, reaches, type Level, type LogLine } from "../../model/logs.ts";
import { toJson } from "../../output.ts";
import { requireCluster, withSession, type ConnectionOptions } from "../../session.ts";
import { paint, printable } from "../../terminal.ts";
import { linesOf, mergedLogs, podsOf } from "./read.ts";

export interface LogsOptions extends ConnectionOptions {
  member?: string;
  follow?: true;
  previous?: true;
  /** In milliseconds. */
  since?: number;
  tail?: number;
  level: Level;
  output?: "json";
}

const DEFAULT_TAIL = 200;
const LOOK_AGAIN_MS = 1000;
const TONES = { info: undefined, warn: "warn", error: "bad" } as const;

export function logs(name: string, options: LogsOptions): Promise<void> {
  return withSession(options, async (session) => {
    await requireCluster(session, name);
    const { member, since, previous, tail = since === undefined ? DEFAULT_TAIL : undefined } = options;
    const isChosen = ({ metadata }: Pod): boolean => member === undefined || metadata.name === member;
    const all = await podsOf(session, name);
    const chosen = all.filter(isChosen);
    if (member !== undefined && chosen.length === 0) {
      const names = all.map(({ metadata }) => metadata.name).join(", ");
      throw new Error(`${name} has no pod ${member}. It has ${names || "none"}.`);
    }
    if (chosen.length === 0 && !options.follow) throw new Error(`${name} has no pod. See \`howdah explain ${name}\`.`);

    const width = Math.max(0, ...chosen.map(({ metadata }) => metadata.name.length));
    const show = (line: LogLine): void => {
      if (reaches(line, options.level)) console.log(options.output ? toJson(line) : logText(line, width));
    };
    const sinceSeconds = since === undefined ? undefined : Math.max(Math.ceil(since / 1000), 1);
    const began = new Date().toISOString().replace("Z", "000000Z");
    const { lines, unread } = await mergedLogs(session.client, chosen, { tailLines: tail, sinceSeconds, previous });
    for (const sentence of unread) console.error(printable(sentence));
    lines.forEach(show);
    if (options.follow) {
      const seen = new Map(chosen.map(({ metadata }) => [metadata.name, began]));
      for (const { pod, time } of lines) seen.set(pod, time);
      await follow(session.client, async () => (await podsOf(session, name)).filter(isChosen), { seen, show });
    }
    if (unread.length === chosen.length) process.exitCode = 1;
  });
}

function logText(line: LogLine, width: number): string {
  const { time, pod, level, source, message } = line;
  const text = printable([message, ...notesOf(line)].join("\n")).replaceAll("\n", "\n    ");
  const place = paint(`${time.slice(0, 23)}Z`, "idle");
  return `${place} ${pod.padEnd(width)} ${paint(level.padEnd(5), TONES[level])} ${printable(source).padEnd(8)} ${text}`;
}

/** Goes on through new pods, restarts and outages. `seen` has the time of each pod's last line. */
async function follow(
  client: KubeClient,
  present: () => Promise<Pod[]>,
  { seen, show }: { seen: Map<string, string>; show: (line: LogLine) => void },
): Promise<never> {
  const attached = new Set<string | undefined>();
  const attach = async (pod: Pod): Promise<void> => {
    const { name } = pod.metadata;
    // The API server goes by whole seconds, so it repeats some lines.
    const from = seen.get(name);
    for await (const line of linesOf(client, pod, { follow: true, sinceTime: from && `${from.slice(0, 19)}Z` })) {
      if (from && line.time <= from) continue;
      seen.set(name, line.time);
      show(line);
    }
  };
  for (let lost = false; ; await sleep(LOOK_AGAIN_MS)) {
    const pods = await present().catch((error: Error) => {
      if (!lost) console.error(`The watch of the pods broke, retrying: ${error.message}`);
      return undefined;
    });
    lost = !pods;
    for (const pod of pods?.filter(({ metadata }) => !attached.has(metadata.uid)) ?? []) {
      const detach = (): boolean => attached.delete(pod.metadata.uid);
      attached.add(pod.metadata.uid);
      attach(pod).then(detach, detach);
    }
  }
}
