// Extensions that come from images of their own.
import * as z from "zod";
import { imageName, keyedBy } from "./fields.ts";

const extension = z.object({
  name: z
    .string()
    .max(63)
    .regex(/^[a-z0-9][a-z0-9_-]*$/)
    .describe("A name for the entry, usually the extension's."),
  image: imageName.describe(
    "An image with `/lib` and `/share/extension`. `{major}` in its name stands for `postgres.version`.",
  ),
  preload: z
    .array(
      z
        .string()
        .max(63)
        .regex(/^[A-Za-z0-9_][A-Za-z0-9_.-]*$/),
    )
    .max(8)
    .optional()
    .describe("The libraries to preload, in order. By default those of the image that say that they need it."),
});
export type Extension = z.infer<typeof extension>;

export const extensions = z.array(extension).max(32).meta(keyedBy("name"));

const extensionStatus = z.object({
  name: z.string().describe("The name of the entry."),
  image: z.string().describe("The image that the members have or are getting, and otherwise the one asked for."),
  state: z
    .enum(["Trying", "Pending", "Available", "Refused", "InUse"])
    .describe(
      "`Pending` awaits new pods. `InUse` has left the spec, and is kept. `stalls` has the cause of `Refused`.",
    ),
  provides: z.array(z.string()).optional().describe("What `CREATE EXTENSION` finds in it, with the versions."),
  preloaded: z.array(z.string()).optional().describe("The libraries that are preloaded for it."),
});
export type ExtensionStatus = z.infer<typeof extensionStatus>;

export const extensionStatuses = z.array(extensionStatus).meta(keyedBy("name"));
