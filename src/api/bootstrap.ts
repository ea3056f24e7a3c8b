// Where a new cluster's data comes from.
import * as z from "zod";
import { backupSource, restoreTarget } from "./backups.ts";
import { cloneSpec } from "./clones.ts";
import { rules } from "./fields.ts";
import { importSpec } from "./import.ts";

export const bootstrap = z
  .object({
    restore: z
      .object({
        from: backupSource.describe("Whose backups, and where they are."),
        target: restoreTarget.optional().describe("Where to stop. By default, at the end of the archive."),
      })
      .optional()
      .describe("Bootstraps the cluster from another cluster's backups."),
    clone: cloneSpec
      .optional()
      .describe(
        "Makes a throw-away copy of a cluster, with new passwords. Every script runs before any client is admitted.",
      ),
    import: importSpec
      .optional()
      .describe("Takes roles and databases from any PostgreSQL 10 or newer, with no superuser."),
  })
  .meta(
    rules({
      rule: "[has(self.restore), has(self.clone), has(self.__import__)].exists_one(given, given)",
      message: "must have exactly one of restore, clone, import",
    }),
  );
