// The kinds of field that the schemas share. What is given to `.meta()` goes into the CRD as it stands.
import * as z from "zod";
import { DURATION_PATTERN } from "./duration.ts";
import { NEWEST_MAJOR } from "./postgres-image.ts";

/** A CEL rule, which the API server checks. */
export interface Rule {
  rule: string;
  message: string;
  fieldPath?: string;
  reason?: "FieldValueRequired" | "FieldValueForbidden";
}

export const rules = (...list: Rule[]): Record<string, unknown> => ({ "x-kubernetes-validations": list });

/** Makes a list a map by `key`: the API server refuses duplicates and merges entries one by one. */
export const keyedBy = (key: string): Record<string, unknown> => ({
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": [key],
});

export const MAX_CLUSTER_NAME_LENGTH = 40;

export const isDnsLabel = (value: string): string => `${value}.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')`;
export const DNS_LABEL_ADVICE = "lower-case letters, digits and '-', starting with a letter and not ending with '-'";

export const dnsLabel = (maxLength = 63): z.ZodString =>
  z
    .string()
    .max(maxLength)
    .meta(rules({ rule: isDnsLabel("self"), message: `must be ${DNS_LABEL_ADVICE}` }));

export const duration = (least: string): z.ZodString =>
  z
    .string()
    .max(32)
    .meta(
      rules({
        rule: `self.matches('${DURATION_PATTERN}') && duration(self) >= duration('${least}')`,
        message: `must be a duration of at least ${least}, in ms, s, m or h, such as 90s or 1h30m`,
      }),
    );

export const size = z
  .string()
  .max(32)
  .meta(
    rules(
      { rule: "isQuantity(self)", message: "must be a size such as 10Gi or 10G; Kubernetes has no unit GB, GiB or g" },
      {
        rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))",
        message: "must be at least 64Mi; a bare number means bytes, and m means thousandths",
      },
    ),
  );

export const quantity = z.union([z.string(), z.int()]).meta({
  "x-kubernetes-int-or-string": true,
  // `isQuantity` passes a unit with no number. A rule that said so would be over CEL's budget.
  pattern: "^[-+]?[.]?[0-9]",
  ...rules({
    rule: "type(self) == int ? self >= 0 : isQuantity(self) && !self.startsWith('-')",
    message: "must be a quantity such as 2, 500m or 4Gi",
  }),
});

const resourceList = z.record(z.string(), quantity).meta({ maxProperties: 8 }).optional();

/** Kubernetes accepts such a limit, and the container then never starts. A request that is as low does no harm. */
const ROOM_TO_START: Rule = {
  rule:
    "!('memory' in self) || (type(self['memory']) == int ? self['memory'] <= 0 || self['memory'] >= 1048576 : " +
    "!isQuantity(self['memory']) || !quantity(self['memory']).isGreaterThan(quantity('0')) || " +
    "!quantity(self['memory']).isLessThan(quantity('1Mi')))",
  message: "memory must be at least 1Mi, as in 512Mi; a bare number means bytes, and m means thousandths",
};

export const resources = z.object({
  requests: resourceList.describe("What the container is guaranteed, such as `cpu` and `memory`."),
  limits: resourceList.meta(rules(ROOM_TO_START)).describe("What the container may use at most."),
});

/** The name of a Secret or a ConfigMap in the cluster's namespace. */
export const objectName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/);

export const namespaceName = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/);

export const className = z.string().min(1).max(253).optional();

export const imageName = z.string().max(512).regex(/^\S+$/);

/** PostgreSQL has one major version a year, and a cluster may use one that is newer than this Howdah. */
export const majorVersion = z
  .int()
  .min(13)
  .meta(
    rules({
      rule: `self <= ${NEWEST_MAJOR + 10}`,
      message: `must be a major version of PostgreSQL, such as ${NEWEST_MAJOR}`,
    }),
  );

/** A CRD cannot state this union, so the values reach the operator unchecked. */
export const parameterMap = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));

export const keyRef = z.object({
  name: objectName.describe("Its name, in the cluster's namespace."),
  key: z.string().min(1).max(253).describe("The key in it."),
});
export type KeyRef = z.infer<typeof keyRef>;

export const time = z.string().meta({ format: "date-time" });

export const stringMap = z.record(z.string(), z.string()).meta({ maxProperties: 256 });

export const objectMetadata = z.object({
  labels: stringMap.optional().describe("Labels to add."),
  annotations: stringMap.optional().describe("Annotations to add."),
});

export const updateMethod = z.enum(["InPlace", "Surge"]);
export type UpdateMethod = z.infer<typeof updateMethod>;

const condition = z.object({
  type: z.string().describe("What the condition is about."),
  status: z.enum(["True", "False", "Unknown"]).describe("Whether it holds."),
  reason: z.string().describe("Why, in one word, for programs."),
  message: z.string().describe("Why, for people."),
  lastTransitionTime: time.describe("When `status` last changed."),
  observedGeneration: z.int().optional().describe("The generation that it was judged against."),
});
export type Condition = z.infer<typeof condition>;

export const conditions = z.array(condition).meta(keyedBy("type"));

export const cron = z
  .string()
  .max(128)
  .meta(
    rules({
      rule: "self.matches('^(@(yearly|annually|monthly|weekly|daily|hourly)|[-0-9A-Za-z*,/?]+( +[-0-9A-Za-z*,/?]+){4})$')",
      message: "must be a cron schedule of five fields, minutes first, such as '0 2 * * SUN', or one such as @daily",
    }),
  );

export const timeZone = z.string().min(1).max(64).default("UTC");

/** For the spec of something that runs once. `noun` is what people call it. */
export function onlyCancelChanges(fields: readonly string[], noun: string): Rule[] {
  const reason = "FieldValueForbidden";
  return [
    ...fields.map((field): Rule => ({
      rule: `has(self.${field}) ? has(oldSelf.${field}) && self.${field} == oldSelf.${field} : !has(oldSelf.${field})`,
      message: `cannot be changed; set spec.cancel and create another ${noun}`,
      fieldPath: `.${field}`,
      reason,
    })),
    {
      rule: "!has(oldSelf.cancel) || !oldSelf.cancel || (has(self.cancel) && self.cancel)",
      message: `cannot be taken back; create another ${noun}`,
      fieldPath: ".cancel",
      reason,
    },
  ];
}

/** Taken as it is written: never folded to lower case, and never read as SQL. */
export const sqlName = z.string().min(1).max(63);
