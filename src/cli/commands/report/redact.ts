// What a report must not pass on. It never reads a password, so this is about those that people write elsewhere.
import type { LogLine } from "../../model/logs.ts";

const REDACTED = "[redacted]";

/** Fields that hold whatever their author likes. Their keys stay, and their texts go. */
const FREE_TEXT = new Set(["sql", "query", "value", "args", "command", "annotations"]);
const TELLING_NAME = /pass(word|wd|phrase)|secret|token|credential|conninfo|_command$|[._]key$/i;
/** These name a Secret, and hold none. */
const REFERENCES = new Set(["secretName", "automountServiceAccountToken"]);

/** A shorter text is likelier to be a common word than a secret. */
const SHORTEST_SECRET = 8;

const PATTERNS: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*KEY-----|$)/gs, REDACTED],
  [/SCRAM-SHA-256\$[\w+/=:$]+|\bmd5[0-9a-f]{32}\b/g, REDACTED],
  [/(:\/\/[^\s/:@]*:)[^\s/]+@/g, `$1${REDACTED}@`],
  [/(password\s+)E?'(?:[^']|'')*'?/gi, `$1${REDACTED}`],
  [
    /((?:pass(?:word|wd|phrase)?|secrets?|token|key|sig|signature|credential)\s*=\s*)("[^"]*"|'[^']*'|[^\s&]+)/gi,
    `$1${REDACTED}`,
  ],
  [/(authorization: ).*/gi, `$1${REDACTED}`],
  // How Postgres quotes a piece of a statement, a value that it cannot read, and a parameter's new value.
  [/(at or near |invalid input [^:"]*: |changed to )".*"/gs, `$1"${REDACTED}"`],
];

/** Connections, logins, resources, shutdowns and faults of the system. Other messages of a session may quote its data. */
const SERVER_MATTERS = /^(08|28|53|57|58|XX)/;
/** How the server's own processes begin their messages. An extension's worker looks the same, and may log anything. */
const SERVER_NEWS = [
  /^(starting PostgreSQL|listening on|(the |abnormal )?database system|shutting down|received .* request|aborting)/,
  /^(terminating|all server processes|(server|startup|checkpointer) process|client backend|background worker ")/,
  /^(received SIGHUP|parameter "|configuration file|unrecognized configuration|automatic (vacuum|analyze))/,
  /^(checkpoint|restartpoint|redo |(archive |consistent )?recovery |entering standby|last completed transaction)/,
  /^(starting (backup|archive|point)|completed backup|restored log|syncing data|hot standby|invalidating)/,
  /^((selected )?new (target )?timeline|fetching timeline|requested (timeline|WAL)|primary server contains)/,
  /^((re)?started (WAL )?streaming|streaming replication|replication terminated|waiting for WAL)/,
  /^(invalid (record|magic|resource)|unexpected pageaddr|record with)/,
  /^could not (connect|start|receive|send|open|read|write|fsync|bind|load|access|create|map|locate)/,
];
const HARMLESS_FIELDS = ["pid", "sqlstate", "user", "database", "reason"];

/** A text that it has taken out of one place is taken out of all that it is given later. */
export class Redactor {
  readonly #secrets = new Set<string>();

  text(text: string): string {
    const longestFirst = [...this.#secrets].sort((a, b) => b.length - a.length);
    const known = longestFirst.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
    return PATTERNS.reduce((rest, [pattern, replacement]) => rest.replace(pattern, replacement), known);
  }

  /** Notes the secrets in what a person wrote. */
  learn(value: unknown): void {
    mapTexts(value, [], (text, path) => {
      if (isSecret(path) && text.length >= SHORTEST_SECRET) this.#secrets.add(text);
      return text;
    });
  }

  data(value: unknown): unknown {
    return mapTexts(value, [], (text, path) => (isSecret(path) ? REDACTED : this.text(text)));
  }

  logLine(line: LogLine): LogLine {
    const { source, message, fields } = line;
    const ofServer = fields.user === undefined && SERVER_NEWS.some((opening) => opening.test(message));
    const mayQuote = source === "postgres" && !ofServer && !SERVER_MATTERS.test(fields.sqlstate ?? "");
    const kept = Object.entries(fields).filter(([name]) => HARMLESS_FIELDS.includes(name));
    return {
      ...line,
      message: mayQuote ? `${REDACTED} (SQLSTATE ${fields.sqlstate ?? "00000"})` : this.text(message),
      fields: Object.fromEntries(kept),
    };
  }
}

function isSecret(path: string[]): boolean {
  const name = path.at(-1) ?? "";
  if (name.startsWith("howdah.dev/")) return false;
  // A parameter with a dot belongs to an extension or an application, which may keep anything in it.
  const isCustom = path.some((key, at) => key.includes(".") && /^(p|startP)arameters$/.test(path[at - 1] ?? ""));
  return isCustom || path.some((key) => FREE_TEXT.has(key)) || (TELLING_NAME.test(name) && !REFERENCES.has(name));
}

/** `path` has the keys that lead to a text, and no list's index. */
function mapTexts(value: unknown, path: string[], change: (text: string, path: string[]) => string): unknown {
  if (typeof value === "string") return change(value, path);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, path, change));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, [...path, key], change)]));
}
