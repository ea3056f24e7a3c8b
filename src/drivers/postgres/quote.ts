// Each of PostgreSQL's little languages is quoted here and nowhere else.

export const identifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Right whatever `standard_conforming_strings` is. */
export const literal = (text: string): string => `E'${text.replace(/['\\]/g, "$&$&")}'`;

export const settingValue = (value: string): string =>
  `'${value.replace(/['\\]/g, "$&$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}'`;

export function connectionString(options: Record<string, string | number>): string {
  return Object.entries(options)
    .map(([key, value]) => `${key}='${String(value).replace(/['\\]/g, "\\$&")}'`)
    .join(" ");
}
