// The major version. It is read, or asked for, and never guessed.
import type { Field } from "./field.ts";
import type { Context } from "./source.ts";
import { filledIn, isVariable, masked, type Variable } from "./variables.ts";

const OLDEST = 13;

/** A place where the version may stand. */
export interface Statement {
  field: Field;
  read: (text: string) => number | undefined;
}

export const inNumber = (field: Field): Statement => ({ field, read: leadingMajor });
export const inImage = (field: Field): Statement => ({ field, read: majorOfImage });

function leadingMajor(text: string): number | undefined {
  const major = /^(9|[1-3]\d)(?=$|[._-]|beta|rc)/.exec(text)?.[1];
  return major === undefined ? undefined : Number(major);
}

/** From the tag: `17.2-bookworm`, `ubi8-15.3-0`, or `0.8.0-pg17`, where an extension's version comes first. */
export function majorOfImage(image: string): number | undefined {
  const tag = /:([^:/]+)$/.exec(image.replace(/@.*$/, ""))?.[1] ?? "";
  const marked = /(?:^|[-_.])(?:p?pg|postgres(?:ql)?)-?(\d\d)(?!\d)/.exec(tag)?.[1];
  return leadingMajor(marked ?? tag.replace(/^(ubi|centos)\d+-/, ""));
}

/** By the first statement that tells. */
export function majorVersion({ options }: Context, first: Statement, ...others: Statement[]): number | Variable {
  const given = options.postgresVersion;
  for (const { field, read } of [first, ...others]) {
    const text = field.peek();
    if (text === undefined) continue;
    if (read === leadingMajor && isVariable(text) && !filledIn(text).includes(".")) {
      field.remark("check", `Wherever you set ${text}, it must be a major version alone, such as 17.`);
      return text;
    }
    const certain = read(masked(text));
    const stated = certain ?? (given === undefined ? read(filledIn(text)) : undefined);
    if (stated === undefined) continue;
    if (certain === undefined) {
      field.remark("check", `postgres.version is ${stated}, by a variable's default. Change the two together.`);
    }
    if (stated >= OLDEST) {
      if (given !== undefined && given !== stated) {
        field.remark("check", `This states PostgreSQL ${stated}, so --postgres-version ${given} was not used.`);
      }
      return stated;
    }
    const problem = `PostgreSQL ${stated} is older than Howdah runs`;
    if (given === undefined) field.needed(`${problem}. Pass --postgres-version with ${OLDEST} or newer.`);
    else field.changed(`${problem}, so it is ${given}. Move the data by dump and restore.`);
    return given ?? OLDEST;
  }
  if (given !== undefined) return given;
  first.field.needed(
    "The major version is stated nowhere. Ask the server (show server_version), and pass --postgres-version.",
  );
  return OLDEST;
}

/** The old image, which has the data's extensions and collations, unless it is of another major version. */
export function keptImage(field: Field, version: number | Variable): string | undefined {
  const image = field.text();
  const major = majorOfImage(masked(image ?? ""));
  if (major === undefined || typeof version !== "number" || major === version) return image;
  return field.unsupported(
    `Its tag says PostgreSQL ${major}, not ${version}. Set postgres.image if you need your own.`,
  );
}
