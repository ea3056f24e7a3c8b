import * as z from "zod";
import { className, keyedBy, rules, size, sqlName } from "./fields.ts";

/** Its PVCs and its pods' volumes are named after it. */
export const TABLESPACE_NAME = { pattern: "^[a-z]([a-z0-9_]*[a-z0-9])?$", longest: 40 };
export const MOST_TABLESPACES = 16;

const tablespace = z.object({
  name: z
    .string()
    .max(TABLESPACE_NAME.longest)
    .meta(
      rules(
        {
          rule: `self.matches('${TABLESPACE_NAME.pattern}')`,
          message: "must be lower-case letters, digits and '_', starting with a letter and not ending with '_'",
        },
        { rule: "!self.startsWith('pg_')", message: "must not start with pg_, which PostgreSQL reserves" },
      ),
    )
    .describe("The tablespace's name in SQL."),
  size: size.describe(
    "The size of each member's volume for it. Raising it grows the volumes; lowering it moves the members to new ones.",
  ),
  className: className.describe(
    "The storage class, by default Kubernetes' own default. Changing it moves the members to new volumes.",
  ),
  growTo: size.optional().describe("Lets a volume that is filling up grow by itself, up to this size."),
  owner: sqlName.optional().describe("The role that owns it, by default the owner of the first database."),
  temporary: z
    .boolean()
    .optional()
    .describe("Puts every role's temporary tables and sort files there, by `temp_tablespaces`."),
});
export type TablespaceSpec = z.infer<typeof tablespace>;

export const tablespaces = z
  .array(tablespace)
  .max(MOST_TABLESPACES)
  .meta(keyedBy("name"))
  .optional()
  .describe("Tablespaces on volumes of their own. Adding one replaces each pod once. Removing one drops nothing.");

export const tablespaceStatus = z.object({
  name: z.string().describe("The tablespace's name."),
  state: z
    .enum(["Pending", "Ready", "Undeclared", "OnDataVolume"])
    .describe(
      "`Pending` until it is created. `Undeclared` has left the spec, and keeps its volumes until it is dropped. `OnDataVolume` has no volume of its own.",
    ),
  temporary: z.boolean().describe("Whether the spec has it for temporary files."),
  sizeBytes: z.int().optional().describe("The size of the primary's volume for it."),
  usedBytes: z.int().optional().describe("How much of that is used, to within a few percent."),
});
export type TablespaceStatus = z.infer<typeof tablespaceStatus>;
