import * as z from "zod";
import { dnsLabel, duration, MAX_CLUSTER_NAME_LENGTH, namespaceName, rules, time, type Rule } from "./fields.ts";

export const cloneSpec = z
  .object({
    cluster: dnsLabel(MAX_CLUSTER_NAME_LENGTH).describe("The PgCluster to copy."),
    namespace: namespaceName
      .optional()
      .describe(
        "The source's namespace, by default this one. A source in another namespace must list this one in `clones.namespaces`.",
      ),
    time: time.optional().describe("A past moment, from the source's repository. By default now, from its primary."),
    repository: z.string().min(1).max(63).optional().describe("Which repository has `time`. By default the first."),
  })
  .meta(rules({ rule: "!has(self.repository) || has(self.time)", message: "can have a repository only beside time" }));

export const cloneFields = {
  clones: z
    .object({
      namespaces: z
        .array(namespaceName)
        .max(64)
        .meta({ "x-kubernetes-list-type": "set" })
        .describe("Whoever may create a PgCluster in one of these can copy all of the data, with scripts or without."),
    })
    .optional()
    .describe("Who may clone this cluster, besides its own namespace."),
  expireAfter: duration("1s")
    .optional()
    .describe("For a clone: this long after its creation, the clone is deleted with its volumes and Secrets."),
};

const isClone = (object: string): string => `(has(${object}.spec.bootstrap) && has(${object}.spec.bootstrap.clone))`;

export const cloneRules: Rule[] = [
  {
    rule: `!has(self.spec.expireAfter) || ${isClone("self")}`,
    message: "is only for a cluster with bootstrap.clone, as it deletes the data",
    fieldPath: ".spec.expireAfter",
  },
  {
    rule: `!${isClone("self")} || ${isClone("oldSelf")}`,
    message: "cannot gain clone, as a clone is a new cluster",
    fieldPath: ".spec.bootstrap",
  },
  {
    rule: `!${isClone("self")} || !has(self.spec.backups) && !has(self.spec.follow)`,
    message: "cannot have clone beside backups or follow; to keep a clone and back it up, remove bootstrap",
    fieldPath: ".spec.bootstrap",
  },
];

export const cloneStatus = z.object({
  source: z.string().describe("The namespace and the name of the clone's source."),
  phase: z
    .enum(["Copying", "Preparing", "Complete"])
    .describe(
      "The clone can read its source only while `Copying`, runs its scripts while `Preparing`, and then admits clients.",
    ),
  snapshot: z.string().optional().describe("The snapshot of the source that its volumes wait for."),
  expiresAt: z.string().optional().describe("When the clone is deleted with its data."),
});
export type CloneStatus = z.infer<typeof cloneStatus>;
