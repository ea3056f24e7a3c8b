// The admission policy that checks `postgres.parameters`.
import type { V1ValidatingAdmissionPolicySpec } from "@kubernetes/client-node";
import { GROUP, pgClusters } from "./kinds.ts";
import { parameterLimits, reservedParameters } from "./parameters.ts";

const PARAMETER_NAME = "^[A-Za-z_][A-Za-z0-9_]*([.][A-Za-z_][A-Za-z0-9_]*)*$";

/** Comparing each name with each other is beyond CEL's budget for more than these. The operator compares the rest. */
const MOST_CAPITALISED = 100;

/** Of the parameter `name` in `map`. A value that is no string is short, or else refused for its type. */
const bytesOf = (map: string): string =>
  `size(bytes(name)) + (type(${map}[name]) == string ? size(bytes(${map}[name])) : 0)`;

const bytesIn = (map: string): string => `${map}.map(name, ${bytesOf(map)}).sum()`;

const isAmong = (names: string[]): string => `name.lowerAscii() in [${names.map((name) => `'${name}'`).join(", ")}]`;
const isSynchronous = (name: string): boolean => name.startsWith("synchronous_");

/** Each finds the parameters with one fault, by a test of `name`. */
const parameterFaults = [
  {
    variable: "reserved",
    test: isAmong(reservedParameters.filter((name) => !isSynchronous(name))),
    advice: "reserved, because Howdah sets it itself; remove it",
  },
  {
    variable: "synchronous",
    test: isAmong(reservedParameters.filter(isSynchronous)),
    advice: "reserved, because Howdah sets it itself; to tune synchronous replication, use spec.durability",
  },
  {
    variable: "misnamed",
    test: `!name.matches('${PARAMETER_NAME}')`,
    advice: "not a parameter name; use letters, digits, _ and .",
  },
  {
    variable: "mistyped",
    test: "type(variables.parameters[name]) == list || type(variables.parameters[name]) == map",
    advice: "must be a string, a number or a boolean; write a list as one string, with commas",
  },
  {
    variable: "folded",
    test: "type(variables.parameters[name]) == string && variables.parameters[name].contains('\\n')",
    advice: "must be one line; to fold a long value in YAML, use >-",
  },
  {
    variable: "oversized",
    test: `${bytesOf("variables.parameters")} > ${parameterLimits.eachKiB * 1024}`,
    advice: `must have at most ${parameterLimits.eachKiB} KiB; keep long text in a table`,
  },
  {
    variable: "repeated",
    test: "name.lowerAscii() in variables.doubled",
    advice: "given twice, because PostgreSQL ignores letter case; keep one",
  },
];

/** A cluster that is already past a limit may be edited, as long as that takes it no further. */
const parameterExcesses = [
  {
    expression: "!variables.tooMany",
    message: `spec.postgres.parameters: must have at most ${parameterLimits.count} entries`,
  },
  {
    expression: `variables.bytes <= ${parameterLimits.allKiB * 1024} || variables.bytes <= ${bytesIn("variables.before")}`,
    message: `spec.postgres.parameters: must have at most ${parameterLimits.allKiB} KiB of names and values together`,
  },
];

/** A CRD's own rules cannot see into a map whose values have no single type. */
export const parameterPolicy: V1ValidatingAdmissionPolicySpec = {
  matchConstraints: {
    resourceRules: [
      { apiGroups: [GROUP], apiVersions: ["*"], operations: ["CREATE", "UPDATE"], resources: [pgClusters.plural] },
    ],
  },
  variables: [
    { name: "given", expression: "dyn(object).?spec.?postgres.?parameters.orValue({})" },
    { name: "before", expression: "oldObject == null ? {} : dyn(oldObject).spec.postgres.?parameters.orValue({})" },
    {
      name: "tooMany",
      expression: `size(variables.given) > ${parameterLimits.count} && size(variables.given) > size(variables.before)`,
    },
    // Every validation runs, also after one has failed, and going through thousands of entries takes seconds.
    { name: "parameters", expression: "variables.tooMany ? {} : variables.given" },
    { name: "bytes", expression: bytesIn("variables.parameters") },
    // Of two names that differ only in case, one has a capital.
    { name: "lowered", expression: "variables.parameters.map(name, name != name.lowerAscii(), name.lowerAscii())" },
    {
      name: "doubled",
      expression:
        "variables.lowered.filter(name, name in variables.parameters || " +
        `(size(variables.lowered) <= ${MOST_CAPITALISED} && !variables.lowered.exists_one(other, other == name)))`,
    },
    {
      // So that a parameter reserved by a later version does not block unrelated edits.
      name: "changed",
      expression:
        "variables.parameters.filter(name, !(name in variables.before) || variables.before[name] != variables.parameters[name])",
    },
    ...parameterFaults.map(({ variable, test }) => ({
      name: variable,
      expression: `variables.changed.filter(name, ${test})`,
    })),
  ],
  validations: [
    ...parameterFaults.map(({ variable, advice }) => ({
      expression: `size(variables.${variable}) == 0`,
      messageExpression: `'spec.postgres.parameters: ' + variables.${variable}.join(', ') + ': ${advice}'`,
      message: `spec.postgres.parameters: ${advice}`,
    })),
    ...parameterExcesses,
  ],
};
