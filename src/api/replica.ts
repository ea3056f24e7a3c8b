// The kind PgReplica: standbys of a cluster that only serve reads.
import * as z from "zod";
import { clusterSpec } from "./cluster.ts";
import {
  conditions,
  dnsLabel,
  duration,
  keyedBy,
  MAX_CLUSTER_NAME_LENGTH,
  parameterMap,
  resources,
  rules,
  time,
} from "./fields.ts";
import { replicaLimits } from "./parameters.ts";
import { podTemplate } from "./pod-template.ts";
import { progressStatus } from "./progress.ts";

const { storage, placement, services } = clusterSpec.shape;

export const replicaSpec = z
  .object({
    cluster: dnsLabel(MAX_CLUSTER_NAME_LENGTH).describe("The PgCluster, in the same namespace. It cannot be changed."),
    instances: z.int().min(0).max(replicaLimits.instances).default(1).describe("How many replicas there are."),
    delay: duration("1s")
      .optional()
      .describe("How long each commit waits before it is replayed, up to 576h. WAL is still received at once."),
    stopBefore: time
      .max(64)
      .optional()
      .describe(
        "Has delayed replicas replay every commit before this past moment, and stay there until this field is removed.",
      ),
    parameters: parameterMap
      .optional()
      .describe(
        `Settings that override the cluster's \`postgres.parameters\`, of ${replicaLimits.parametersKiB} KiB together.`,
      ),
    resources: resources
      .optional()
      .describe("CPU and memory, by default the cluster's. Memory parameters follow from it unless they are set here."),
    storage: storage
      .pick({ size: true, className: true, growTo: true, wal: true })
      .partial()
      .optional()
      .describe("The replicas' volumes, which are deleted with them. What is left out is as in the cluster."),
    placement: placement.describe("How the replicas are spread. They also keep away from the members where they can."),
    podTemplate: podTemplate("postgres").optional().describe("Merged into each pod, in place of the cluster's."),
    service: services.unwrap().shape.ro.describe("The Service, which has the name of the PgReplica."),
  })
  .meta(
    rules(
      {
        rule: "self.cluster == oldSelf.cluster",
        message: "cannot be changed; create another PgReplica",
        fieldPath: ".cluster",
        reason: "FieldValueForbidden",
      },
      {
        rule: "!has(self.delay) || duration(self.delay) <= duration('576h')",
        message: "must be at most 576h, as PostgreSQL waits no longer",
        fieldPath: ".delay",
      },
      {
        rule: "!has(self.stopBefore) || has(self.delay)",
        message: "needs delay, as a replica without one has replayed every past commit; restore from a backup",
        fieldPath: ".stopBefore",
      },
    ),
  );
export type ReplicaSpec = z.output<typeof replicaSpec>;
export type ReplicaSpecInput = z.input<typeof replicaSpec>;

const instance = z.object({
  name: z.string().describe("The name of the replica's pod and PVC."),
  node: z.string().optional().describe("The node of the replica's pod."),
  state: z.string().describe("What the replica is doing, such as `Streaming`, `Replaying`, `Cloning` or `Stopped`."),
  lagBytes: z.int().optional().describe("Roughly how much of the primary's WAL the replica has yet to receive."),
  replayLagBytes: z
    .int()
    .optional()
    .describe(
      "Roughly how much of the primary's WAL the replica has yet to replay. One that keeps up shows 0 below 16 MiB.",
    ),
  lastCommit: time.optional().describe("The replica's last commit, once `stopBefore` has stopped it."),
});

export const replicaStatus = z.object({
  observedGeneration: z.int().default(-1).describe("The generation of the spec that this status describes."),
  instances: z.int().optional().describe("How many replicas there are."),
  readyInstances: z.int().optional().describe("How many of them the Service routes to."),
  selector: z.string().optional().describe("The label selector of their pods, for the scale subresource."),
  members: z.array(instance).meta(keyedBy("name")).optional().describe("Each replica."),
  progress: z.array(progressStatus).optional().describe("The progress of each clone."),
  conditions: conditions.optional().describe("`Ready`, `Reconciling` and `Stalled`."),
});
export type ReplicaStatus = z.infer<typeof replicaStatus>;
