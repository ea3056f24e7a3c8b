// Databases that are taken over from another server, with no more rights there than a managed service gives.
import * as z from "zod";
import { importPhases } from "../wire/import.ts";
import { objectName, sqlName } from "./fields.ts";

export const importSpec = z.object({
  secretName: objectName.describe(
    "The Secret with the source's `uri`. It may also have `password`, `ca.crt`, and `tls.crt` with `tls.key`.",
  ),
  databases: z
    .array(sqlName)
    .min(1)
    .max(64)
    .optional()
    .describe("By default all but `postgres`, the templates, and those of the service itself."),
  rename: z
    .record(z.string(), sqlName)
    .optional()
    .describe("Another name here, by the name on the source. The database `postgres` needs one to be imported."),
  method: z
    .enum(["Online", "Dump"])
    .default("Online")
    .describe(
      "`Online` replicates every change until a `cutover`. `Dump` copies one moment of each database, and needs no replication.",
    ),
  jobs: z.int().min(1).max(32).default(4).describe("How many tables are copied, or indexes built, at once."),
});

export const importStatus = z.object({
  phase: z
    .enum(importPhases)
    .describe("The import's current phase. An online import awaits its cutover in `Replicating`."),
  source: z.string().optional().describe("The host and port of the source."),
  activity: z.string().optional().describe("What the import is doing."),
  databases: z
    .array(z.string())
    .optional()
    .describe("The databases here. Only superusers can connect until the import ends."),
  lagBytes: z.int().optional().describe("Roughly how much of the source's WAL has yet to be applied."),
  lagSeconds: z.int().optional().describe("How long ago all of the source's WAL had been applied."),
  heldBytes: z.int().optional().describe("Roughly how much WAL the source keeps for the import."),
  findings: z.array(z.string()).optional().describe("What is not imported as it is, each with its remedy."),
});
export type ImportStatus = z.infer<typeof importStatus>;
