// Extensions from images: what a pod is told, what it makes of them, and what the operator hears back.
import * as z from "zod/mini";

/** An emptyDir, with a directory for each major version in the pod. */
export const EXTENSIONS_VOLUME = "/howdah-extensions";

/** Init containers copy each image to `images/NAME` in here, and then merge those with the server's own files. */
export const extensionsHome = (major: number): string => `${EXTENSIONS_VOLUME}/${major}`;

/** Directories of an image's `share` that a library reads, each with the variable that tells the library where. */
export const DATA_OF_LIBRARIES = { proj: "PROJ_DATA", gdal: "GDAL_DATA" } as const;

const names = z.array(z.string());

/** The variable with a `MergeOrder`, as JSON. */
export const EXTENSIONS_VARIABLE = "HOWDAH_EXTENSIONS";

export const mergeOrder = z.object({
  major: z.int(),
  /** Of two that have the same file, the first wins. */
  entries: z.array(z.object({ name: z.string(), preload: z.optional(names) })),
  /** For a trial: the files that the data uses of the image which this one is to replace. */
  needs: z.optional(names),
});
export type MergeOrder = z.infer<typeof mergeOrder>;

/** The termination message of a trial that passes. Kubernetes keeps 4 KiB of one. */
export const trialResult = z.object({ format: z.literal(1), provides: names, preloaded: names });
export type TrialResult = z.infer<typeof trialResult>;

/** Asks the primary what it would miss if only these entries stayed. */
export const extensionsQuestion = z.object({ id: z.string(), staying: names });
export type ExtensionsQuestion = z.infer<typeof extensionsQuestion>;

const use = z.object({
  entry: z.string(),
  /** Such as `postgis.control` or `postgis-3.so`. */
  file: z.string(),
  /** One of its users, such as `database app`. */
  by: z.string(),
  /** That is a database which allows no connections, so nothing shows whether it does use the file. */
  isPresumed: z.optional(z.boolean()),
});
export type ExtensionUse = z.infer<typeof use>;

export const extensionsAnswer = z.object({ id: z.string(), uses: z.array(use) });
export type ExtensionsAnswer = z.infer<typeof extensionsAnswer>;

/** A database has the extension, and the server has no control file for it. */
export const missingExtension = z.object({ database: z.string(), name: z.string() });
export type MissingExtension = z.infer<typeof missingExtension>;
