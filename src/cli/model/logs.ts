// A line of a pod's log, read. Howdah's programs write JSON, and anything else is kept as it is.

export const levels = ["info", "warn", "error"] as const;
export type Level = (typeof levels)[number];

export interface LogLine {
  /** The kubelet's, always with nine decimals, so that times compare as text. */
  time: string;
  pod: string;
  level: Level;
  /** `postgres`, `pgbouncer` or `howdah`. */
  source: string;
  message: string;
  /** What else the line has, such as Postgres's `detail` and `statement`. */
  fields: Record<string, string>;
}

/** `line` is as the API server gives it with `timestamps`. */
export function parseLogLine(pod: string, line: string): LogLine | undefined {
  const [, seconds, fraction = "", text = ""] = /^(\d{4}-[\d-]+T[\d:]+)(?:\.(\d+))?Z ?(.*)$/s.exec(line) ?? [];
  if (!seconds) return undefined;
  const { level, logger, msg = text, time, severity, ...fields } = fieldsOf(text);
  return {
    time: `${seconds}.${fraction.padEnd(9, "0")}Z`,
    pod,
    level: level === "fatal" ? "error" : (levels.find((each) => each === level) ?? "info"),
    source: logger ?? "howdah",
    message: msg,
    fields,
  };
}

function fieldsOf(text: string): Record<string, string> {
  if (!text.startsWith("{")) return {};
  try {
    const entries = Object.entries(JSON.parse(text) as object);
    return Object.fromEntries(
      entries.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
    );
  } catch {
    return {};
  }
}

export const byTime = (a: LogLine, b: LogLine): number => Number(a.time > b.time) - Number(a.time < b.time);

export const reaches = ({ level }: LogLine, least: Level): boolean => levels.indexOf(level) >= levels.indexOf(least);

const NOTES = ["detail", "hint", "context", "statement"];

/** The fields that a person wants to read under the message. */
export const notesOf = ({ fields }: LogLine): string[] =>
  NOTES.flatMap((name) => (fields[name] ? [`${name}: ${fields[name]}`] : []));
