// SASLprep (RFC 4013) as libpq does it, which checks a password before it normalises it, where the RFC checks after:
// https://www.postgresql.org/docs/current/sasl-authentication.html#SASL-SCRAM-SHA-256
// The library follows the RFC, so only its tables are used. It does not export them, hence the paths.
import packed from "../../node_modules/@mongodb-js/saslprep/dist/code-points-data.js";
import { createMemoryCodePoints } from "../../node_modules/@mongodb-js/saslprep/dist/memory-code-points.js";

type Tables = Record<keyof ReturnType<typeof createMemoryCodePoints>, { get(codePoint: number): boolean }>;

// Loaders differ on whether they unwrap the default export of a CommonJS module.
const tables: Tables = createMemoryCodePoints(Buffer.isBuffer(packed) ? packed : packed.default);

const isIn =
  (table: keyof Tables) =>
  (character = " "): boolean =>
    tables[table].get(character.codePointAt(0) ?? 0);

const isSpace = isIn("non_ASCII_space_characters");
const isDropped = isIn("commonly_mapped_to_nothing");
const isRightToLeft = isIn("bidirectional_r_al");

/** The library's table lacks two of the noncharacters. */
const isProhibited = (character: string): boolean =>
  isIn("prohibited_characters")(character) || /\p{Noncharacter_Code_Point}/u.test(character);

function isAllowed(characters: string[]): boolean {
  if (characters.length === 0 || characters.some(isProhibited) || characters.some(isIn("unassigned_code_points")))
    return false;
  if (!characters.some(isRightToLeft)) return true;
  return !characters.some(isIn("bidirectional_l")) && isRightToLeft(characters[0]) && isRightToLeft(characters.at(-1));
}

/** A password that is not allowed is taken as it is. */
export function saslprep(password: string): string {
  const mapped = Array.from(password, (each) => (isSpace(each) ? " " : each)).filter((each) => !isDropped(each));
  return isAllowed(mapped) ? mapped.join("").normalize("NFKC") : password;
}
