// The only way to the input. A field remembers what became of it, so whatever no converter took up is reported.
import { isDeepStrictEqual } from "node:util";
import { parseDocument } from "yaml";
import { defaultOf, isVariable, listIn, withDefault, type Variable } from "./variables.ts";

export type Verdict =
  /** What cannot be known, and without which there is no manifest. */
  | "needed"
  /** Not carried over. */
  | "unsupported"
  /** Carried over in another form, or with another effect. */
  | "changed"
  /** Nothing was lost, but a person should look. */
  | "check"
  /** Says nothing that Howdah needs: a default, or what a server wrote. */
  | "omitted"
  | "mapped";

export interface Entry {
  verdict: Verdict;
  /** Empty for the object as a whole. */
  path: string;
  message: string;
}

/** What to do about a field that has no counterpart, and the values with which it asks for nothing. */
export type Advice = string | [advice: string, ...harmless: unknown[]];

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const UNKNOWN = "Howdah has no counterpart that the converter knows of. Check the spelling, or do without it.";
const SUBSTITUTE = "Substitute the variable before converting, or fill this in by hand.";

export class Field {
  readonly path: string;
  #value: unknown;
  readonly #children = new Map<string | number, Field>();
  readonly #notes = new Map<string, Verdict>();
  #openedAs?: "map" | "list";
  #read = false;
  /** A note speaks for all that lies below. */
  #settled = false;

  constructor(value: unknown, path = "") {
    this.#value = value ?? undefined;
    this.path = path;
  }

  get present(): boolean {
    return this.#value !== undefined;
  }

  get accounted(): boolean {
    return this.#read || this.#settled;
  }

  /** Whether it holds anything but empty maps, lists and texts. */
  get filled(): boolean {
    const holds = (value: unknown): boolean =>
      typeof value === "object" && value !== null ? Object.values(value).some(holds) : (value ?? "") !== "";
    return holds(this.#value);
  }

  /** A look at a scalar that accounts for nothing. */
  peek(): string | undefined {
    const value = this.#value;
    const isScalar = typeof value === "string" || typeof value === "number" || typeof value === "boolean";
    return isScalar ? String(value) : undefined;
  }

  /** Whether it has this value, quoted or not. Accounts for nothing. */
  is(value: unknown): boolean {
    if (typeof value === "boolean") return switchOf(this.peek()) === value;
    return typeof value === "object" ? isDeepStrictEqual(this.#value, value) : this.peek() === `${value as string}`;
  }

  equals(other: Field): boolean {
    return isDeepStrictEqual(this.#value, other.#value);
  }

  /** Follows a path with dots. */
  at(path: string): Field {
    return path.split(".").reduce<Field>((field, name) => field.key(name), this);
  }

  key(name: string): Field {
    this.#openedAs ??= "map";
    return this.#child(name, isRecord(this.#value) && Object.hasOwn(this.#value, name) ? this.#value[name] : undefined);
  }

  /** Sorted, so that the order in the file does not matter. */
  entries(): [string, Field][] {
    this.resolve().#openedAs = "map";
    const names = Object.keys(isRecord(this.#value) ? this.#value : {});
    return names.sort().map((name) => [name, this.key(name)]);
  }

  items(): Field[] {
    this.resolve().#openedAs = "list";
    const items: unknown[] = Array.isArray(this.#value) ? this.#value : [];
    return items.map((item, index) => this.#child(index, item)).filter((item) => item.present);
  }

  #child(name: string | number, value: unknown): Field {
    const step = typeof name === "string" && /^[\w-]+$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
    const child = this.#children.get(name) ?? new Field(value, `${this.path}${step}`.replace(/^\./, ""));
    this.#children.set(name, child);
    return child;
  }

  /** Any scalar, the empty text included. */
  scalar(): string | undefined {
    const text = this.peek();
    if (this.present && text === undefined) return this.unsupported("A single value is expected here. Correct it.");
    this.#read = true;
    return text;
  }

  text(): string | undefined {
    return this.scalar() || undefined;
  }

  /** The variable that stands for this whole field, to be passed through. */
  variable(): Variable | undefined {
    return isVariable(this.#value) ? (this.scalar() as Variable) : undefined;
  }

  texts(): string[] {
    return this.items().flatMap((item) => item.text() ?? []);
  }

  integer(): number | Variable | undefined {
    return this.variable() ?? this.parse((text) => (/^-?\d+$/.test(text) ? Number(text) : undefined), "a whole number");
  }

  /** A switch that decides what is written, so that a variable cannot stay. */
  flag(): boolean | undefined {
    return this.resolve().parse(switchOf, "true or false");
  }

  /** One of a few words, which decides what is written. */
  word<const T extends string>(...words: T[]): T | undefined {
    return this.resolve().parse((text) => words.find((word) => word === text), `one of ${words.join(", ")}`);
  }

  /** Reads a text that has another form in Howdah. A variable stays, with its default in the new form. */
  translate<T extends string | number>(into: (text: string) => T | undefined, form: string): T | Variable | undefined {
    const variable = this.variable();
    if (!variable) return this.parse(into, form);
    this.changed(`Wherever you set ${variable}, it must now be ${form}.`);
    const usual = defaultOf(variable);
    const translated = usual === undefined ? undefined : into(usual);
    return translated === undefined ? variable : withDefault(variable, String(translated));
  }

  /** Looks a word up, in any letter case. */
  choice<const T extends string>(words: Record<string, T>): T | Variable | undefined {
    const find = (text: string): T | undefined =>
      Object.entries(words).find(([word]) => word.toLowerCase() === text.toLowerCase())?.[1];
    return this.translate(find, `one of ${[...new Set(Object.values(words))].join(", ")}`);
  }

  parse<T>(into: (text: string) => T | undefined, form: string): T | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    return into(text) ?? this.unsupported(`Its value cannot be made into ${form}. Correct it, or do without it.`);
  }

  /** Puts a variable's default in its place, where Howdah has no one field to which it could be passed. */
  resolve(): this {
    if (!isVariable(this.#value)) return this;
    const usual = defaultOf(this.#value);
    const outcome = usual === undefined ? "" : ", so its default was used";
    this.#notes.set(`${this.#value} cannot be passed through here${outcome}. ${SUBSTITUTE}`, "unsupported");
    const document = parseDocument(usual ?? "");
    // A `*` would be an alias, and these are not measured.
    const isPlain = document.errors.length === 0 && !usual?.includes("*");
    this.#value = isPlain ? (document.toJS() ?? undefined) : (listIn(usual ?? "") ?? usual);
    return this;
  }

  needed(message: string): undefined {
    return this.#settle("needed", message);
  }

  unsupported(message: string): undefined {
    return this.#settle("unsupported", message);
  }

  changed(message: string): undefined {
    return this.#settle("changed", message);
  }

  omitted(message: string): undefined {
    return this.#settle("omitted", message);
  }

  /** A note that accounts for nothing below this field. */
  remark(verdict: Verdict, message: string): void {
    this.#notes.set(message, verdict);
  }

  #settle(verdict: Verdict, message: string): undefined {
    if (!this.present && verdict !== "needed") return undefined;
    this.#settled = true;
    this.remark(verdict, message);
    return undefined;
  }

  /** Accounts for fields that have no counterpart, by their paths. */
  leave(table: Record<string, Advice>): void {
    for (const [path, advice] of Object.entries(table)) this.at(path).decline(advice);
  }

  decline(advice: Advice): undefined {
    const [message, ...harmless] = typeof advice === "string" ? [advice] : advice;
    const asksNothing = !this.filled || harmless.some((value) => this.is(value));
    return asksNothing ? this.omitted("Empty, a default, or what Howdah does anyway.") : this.unsupported(message);
  }

  /** What became of this field and all below it. */
  account(covered = false): Entry[] {
    const entry = (verdict: Verdict, message: string): Entry => ({ verdict, path: this.path, message });
    const own = [...this.#notes].map(([message, verdict]) => entry(verdict, message));
    const below = (all: boolean): Entry[] => [...this.#children.values()].flatMap((child) => child.account(all));
    if (covered || this.#settled || !this.present) return [...own, ...below(true)];
    if (this.#read) return own.every(({ verdict }) => verdict === "check") ? [...own, entry("mapped", "")] : own;

    const shape = Array.isArray(this.#value) ? "list" : isRecord(this.#value) ? "map" : "scalar";
    if (!this.#openedAs) return [...own, entry("unsupported", UNKNOWN)];
    if (this.#openedAs !== shape) {
      const advice = isVariable(this.#value) ? SUBSTITUTE : "Correct it.";
      return [...own, entry("unsupported", `A ${this.#openedAs} is expected here. ${advice}`), ...below(true)];
    }
    const given = shape === "list" ? this.items() : this.entries().map(([, child]) => child);
    return [...own, ...[...new Set([...given, ...this.#children.values()])].flatMap((child) => child.account())];
  }
}

export function switchOf(text = ""): boolean | undefined {
  if (/^(true|on|yes|y)$/i.test(text)) return true;
  return /^(false|off|no|n)$/i.test(text) ? false : undefined;
}
