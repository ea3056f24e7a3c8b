// How a role's credentials are made, limited and handed out.
import * as z from "zod";
import { PERIOD_PATTERN } from "./duration.ts";
import { namespaceName, objectMetadata, parameterMap, rules, time } from "./fields.ts";

/** Of all roles and databases together. They go to the agents in one Secret, which repairs depend on. */
export const SESSION_PARAMETERS_KIB = 64;

export const connectionLimit = z
  .int()
  .min(-1)
  .max(2 ** 31 - 1)
  .optional();

export const sessionParameters = parameterMap.meta({ maxProperties: 64 }).optional();

const period = z
  .string()
  .max(32)
  .meta(
    rules({
      rule: `self.matches('${PERIOD_PATTERN}') && (self.contains('d') || duration(self) >= duration('10s'))`,
      message: "must be a duration of at least 10s, in s, m, h or d, such as 30d or 12h",
    }),
  );

const rotation = z.object({
  every: period.optional().describe("How often, such as `30d`. Without it, only `rotatePassword` rotates."),
  overlap: period.default("1h").describe("How long the former login works after the Secret has the new one."),
});

const secret = objectMetadata.extend({
  namespaces: z
    .array(namespaceName)
    .max(64)
    .optional()
    .describe("Namespaces that get a copy. Each must agree, by its annotation `howdah.dev/accept-secrets-from`."),
});

export const credentialFields = {
  connectionLimit: connectionLimit.describe("The most sessions that the role may have on each member. -1 is no limit."),
  validUntil: time.optional().describe("When the role's password stops working."),
  parameters: sessionParameters.describe("Settings for the role's sessions, such as `statement_timeout`."),
  certificate: z
    .boolean()
    .optional()
    .describe(
      "Puts a client certificate in the role's Secret, as `tls.crt` and `tls.key`, for a rule in `postgres.hba`.",
    ),
  secret: secret.optional().describe("Metadata for the role's Secret, and the namespaces that get a copy."),
  rotation: rotation
    .optional()
    .describe("Changes the role's password with no failed login. The Secret's `username` then changes too."),
};

export const roleStatus = z.object({
  name: z.string().describe("The role."),
  secretName: z.string().describe("Its Secret."),
  login: z.string().describe("The `username` in that Secret."),
  overlap: z.string().optional().describe("Set for a role with `rotation`: how long a former login works."),
  lastRotation: time.optional().describe("When the Secret got that login."),
  nextRotation: time.optional().describe("When `rotation.every` next changes the login."),
  nextLogin: z.string().optional().describe("Set during a rotation: the login that the Secret is about to get."),
  formerLogins: z
    .array(
      z.object({
        name: z.string().describe("The name of the former login."),
        until: time.describe("When the former login stops working."),
      }),
    )
    .optional()
    .describe("The logins that the Secret had before, and that still work."),
  validUntil: time.optional().describe("When the password expires."),
  certificateExpiry: time.optional().describe("When the client certificate expires. It is renewed well before."),
  copies: z.array(z.string()).optional().describe("The other namespaces that have the Secret as it is now."),
});
export type RoleStatus = z.infer<typeof roleStatus>;
