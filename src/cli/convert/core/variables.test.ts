import fc from "fast-check";
import { expect, test } from "vitest";
import { seeded, trickyText } from "../../../../test/properties.ts";
import * as variables from "./variables.ts";

const { defaultOf, filledIn, isVariable, listIn, masked, replaceOutside, splitOutside, withDefault } = variables;

const plain = fc.string({ unit: fc.constantFrom(..."a1,.:=-"), minLength: 1 });
const word = fc.stringMatching(/^[a-z0-9]{1,5}$/);

/** A default within one to three variables. */
const nested = fc
  .tuple(plain, fc.array(fc.constantFrom(":=", ":-", "=", "-"), { minLength: 1, maxLength: 3 }))
  .map(([value, signs]) => ({
    value,
    text: signs.reduce((inner, sign) => `\${NAME${sign}${inner}}`, value) as variables.Variable,
  }));

test("a variable's default is found and replaced at any depth", () => {
  const property = fc.property(nested, word, ({ text, value }, other) => {
    expect([isVariable(text), defaultOf(text), filledIn(text)]).toEqual([true, value, value]);
    expect(defaultOf(withDefault(text, other))).toBe(other);
    expect(defaultOf(text + text)).toBeUndefined();
  });
  fc.assert(property, seeded());
});

test("what is inside a variable is never split or replaced", () => {
  const property = fc.property(
    fc.array(
      fc.oneof(
        word,
        nested.map(({ text }) => text),
      ),
    ),
    (entries) => {
      expect(splitOutside(entries.join(","), /,/)).toEqual(entries);
      expect(listIn(`[${entries.join(", ")}]`)).toEqual(entries);
      expect(replaceOutside(entries.join(","), ",", "$&")).toBe(entries.join("$&"));
    },
  );
  fc.assert(property, seeded());
});

test("any text keeps all its characters, however its braces fall", () => {
  const property = fc.property(trickyText, (text) => {
    expect(masked(text)).toHaveLength(text.length);
    expect(splitOutside(text, /,/).join("").replaceAll(",", "")).toBe(text.replaceAll(",", ""));
    expect(filledIn(filledIn(text))).toBe(filledIn(text));
    expect(() => [defaultOf(text), listIn(`[${text}]`)]).not.toThrow();
  });
  fc.assert(property, seeded(1000));
});
