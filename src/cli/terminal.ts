import { createInterface } from "node:readline";
import type { Tone } from "./model/health.ts";

const COLOURS: Record<Tone, number> = { bad: 31, warn: 33, busy: 36, good: 32, idle: 90 };

/** See https://no-color.org. */
export const wantsColour = (isTerminal: boolean | undefined, env: NodeJS.ProcessEnv): boolean =>
  isTerminal === true && !env.NO_COLOR && env.TERM !== "dumb";

export const CLEAR_SCREEN = "\x1b[H\x1b[2J";

export const canRedraw = (): boolean => process.stdout.isTTY && process.env.TERM !== "dumb";

/** For standard output. */
export function paint(text: string, tone: Tone | undefined): string {
  return tone && wantsColour(process.stdout.isTTY, process.env) ? `\x1b[${COLOURS[tone]}m${text}\x1b[39m` : text;
}

/** Whoever can run SQL can write to the log, and must not steer the terminal of whoever reads it. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** JSON's and YAML's quoted strings let the control characters above ASCII through, and a terminal obeys some of them. */
export const escapeHighControls = (text: string): string =>
  text.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

/** The answer is empty if there is no input. */
export async function ask(question: string): Promise<string> {
  process.stderr.write(question);
  const answers = createInterface({ input: process.stdin });
  try {
    for await (const answer of answers) return answer.trim();
    return "";
  } finally {
    answers.close();
  }
}
