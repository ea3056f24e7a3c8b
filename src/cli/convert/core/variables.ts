// Variables that Flux or envsubst fills in later, such as `${SIZE:=10Gi}`. They may be nested.

/** Stands where a number, a switch, one of a few words or a list is expected. */
export type Variable = `$${string}`;

export const hasVariable = (text: string): boolean => /\$\{|\$[A-Z_]{2}/.test(text);

/** The text with each `${...}` blanked out, so that a search finds only what lies outside them. */
export function masked(text: string): string {
  let depth = 0;
  return text.replace(/\$\{|[^]/g, (token) => {
    if (token === "${") depth++;
    const shown = depth > 0 ? "\0".repeat(token.length) : token;
    if (token === "}" && depth > 0) depth--;
    return shown;
  });
}

/** Whether the value is made of variables and nothing else. */
export function isVariable(value: unknown): value is Variable {
  return typeof value === "string" && value.startsWith("$") && /^(\0+|\$[A-Z_][A-Z0-9_]+)$/.test(masked(value));
}

/** Splits at each separator that is not inside a variable, and drops empty parts. */
export function splitOutside(text: string, separator: RegExp): string[] {
  let start = 0;
  const parts = masked(text)
    .split(new RegExp(`(${separator.source})`))
    .map(({ length }) => text.slice(start, (start += length)));
  return parts.filter((part, index) => index % 2 === 0 && part !== "");
}

export function replaceOutside(text: string, character: string, replacement: string): string {
  const shown = masked(text);
  return text.replaceAll(character, (_, offset: number) => (shown[offset] === character ? replacement : character));
}

const WITH_DEFAULT = /^(\$\{\w+(?::=|:-|=|-))(.*)\}$/s;

/** The default of a text that is one variable. */
export function defaultOf(variable: string): string | undefined {
  const inner = WITH_DEFAULT.exec(variable)?.[2];
  // In `${A:=1}${B}` the last brace is another variable's.
  if (inner === undefined || masked(inner).includes("}")) return undefined;
  return isVariable(inner) ? defaultOf(inner) : unquoted(inner);
}

/** The same variable with another default. */
export function withDefault(variable: Variable, value: string): Variable {
  const [, head, inner = ""] = WITH_DEFAULT.exec(variable) ?? [];
  return head ? (`${head}${isVariable(inner) ? withDefault(inner, value) : value}}` as Variable) : variable;
}

/** The text as it is when no variable is set. Those with no default stay. */
export function filledIn(text: string): string {
  const filled = text.replace(/\$\{\w+(?::=|:-|=|-)([^${}]*)\}/g, "$1");
  return filled === text ? text : filledIn(filled);
}

/** The entries of a list such as `[a, "${B}"]`, which YAML itself cannot read if a variable in it is bare. */
export function listIn(text: string): string[] | undefined {
  const inner = /^\[(.*)\]$/s.exec(text)?.[1];
  if (inner === undefined || /[[{]/.test(masked(inner))) return undefined;
  return splitOutside(inner, /,/).flatMap((entry) => unquoted(entry.trim()) || []);
}

const unquoted = (text: string): string => text.replace(/^(["'])(.*)\1$/s, "$2");
