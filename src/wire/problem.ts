// What a program says to a person, in a report. Every report of a cluster must fit into one ConfigMap.
import * as z from "zod/mini";

export const sentence = z.string().check(z.maxLength(2000));

export const problem = z.object({ cause: sentence, remedy: sentence });
