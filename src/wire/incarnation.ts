// An incarnation is one unbroken history of a cluster's data. Each is backed up in a folder of its own.
import * as z from "zod/mini";

export const incarnation = z.object({
  format: z.literal(1),
  id: z.string(),
  began: z.number(),
  /** The folder of the incarnation whose data this began with. */
  parent: z.optional(z.string()),
});
export type Incarnation = z.infer<typeof incarnation>;

export const isIncarnationId = (name: string): boolean => /^\d{8}T\d{6}Z-[0-9a-f]+$/.test(name);

export const incarnationId = (time: number, suffix: string): string =>
  `${new Date(time).toISOString().replace(/[-:]|\.\d+/g, "")}-${suffix}`;

/** To the second, by its id. */
export const beganAt = (id: string): number =>
  Date.parse(id.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z-.*/, "$1-$2-$3T$4:$5:$6Z"));
