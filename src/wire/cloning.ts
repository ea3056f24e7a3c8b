// What the operator tells the first member of a cluster with `bootstrap.clone`.
import * as z from "zod/mini";

/** Followed by the UID of a PgCluster, it is the name in the certificate with which that clone reads its source. */
export const CLONE_IDENTITY_PREFIX = "howdah.clone.";

const cloneStream = z.object({
  /** Of the source's write Service, or of its job that has restored `time`. */
  address: z.string(),
  /** What the source's certificate is verified by. With no `name` it cannot be. */
  trust: z.object({ ca: z.string(), name: z.optional(z.string()) }),
  certificate: z.string(),
  key: z.string(),
});
export type CloneStream = z.infer<typeof cloneStream>;

export const cloneInput = z.object({
  request: z.string(),
  source: z.string(),
  time: z.optional(z.string()),
  /** Only until the member has reported its copy. */
  stream: z.optional(cloneStream),
});
export type CloneInput = z.infer<typeof cloneInput>;
