// Work on the running primary that an operation asks for. It is harmless to repeat, which a new primary does.
import * as z from "zod/mini";
import { count } from "./position.ts";
import { workProgress } from "./progress.ts";
import { sentence } from "./problem.ts";

const id = z.string();

export const maintenanceTask = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("vacuum"),
    id,
    databases: z.optional(z.array(z.string())),
    analyze: z.boolean(),
    full: z.boolean(),
  }),
  z.object({
    kind: z.literal("repack"),
    id,
    databases: z.optional(z.array(z.string())),
    tables: z.optional(z.array(z.string())),
  }),
  z.object({
    kind: z.literal("restoreTables"),
    id,
    database: z.string(),
    tables: z.array(z.string()),
    intoSchema: z.string(),
    /** Of the job that serves the past. With none, it is only checked that the schema can be made. */
    address: z.optional(z.string()),
  }),
  z.object({ kind: z.literal("benchmark"), id, seconds: count, clients: count, scale: count }),
  /** Gathers statistics, and looks for extensions that have a newer version. */
  z.object({ kind: z.literal("afterUpgrade"), id }),
  /** Disables the subscriptions, whose publishers would skip all that they sent to the data that was dropped. */
  z.object({ kind: z.literal("afterRollback"), id }),
]);
export type MaintenanceTask = z.infer<typeof maintenanceTask>;

export const maintenanceReport = z.object({
  id,
  phase: z.enum(["Running", "Done", "Failed"]),
  message: sentence,
  progress: z.optional(workProgress),
  findings: z.optional(z.array(sentence)),
  benchmark: z.optional(z.object({ transactions: count, transactionsPerSecond: z.number(), latencyMs: z.number() })),
});
export type MaintenanceReport = z.infer<typeof maintenanceReport>;
