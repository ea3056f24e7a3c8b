import * as z from "zod";
import { backups } from "./backups.ts";
import {
  className,
  cron,
  dnsLabel,
  duration,
  imageName,
  keyedBy,
  keyRef,
  majorVersion,
  objectMetadata,
  parameterMap,
  resources,
  rules,
  size,
  stringMap,
  timeZone,
  updateMethod,
} from "./fields.ts";
import { follow } from "./follow.ts";
import { networkPolicy } from "./network-policy.ts";
import { parameterLimits } from "./parameters.ts";
import { podTemplate } from "./pod-template.ts";
import { servingFields } from "./serving.ts";
import { sqlObjectFields } from "./sql-objects.ts";
import { tablespaces } from "./tablespaces.ts";
import { extensions } from "./extensions.ts";
import { cloneFields } from "./clones.ts";
import { bootstrap } from "./bootstrap.ts";

const word = z
  .string()
  .max(128)
  .regex(/^[A-Za-z0-9][A-Za-z0-9_.@=;-]*$/);

const initdb = z.object({
  encoding: word.default("UTF8").describe("The encoding of the databases."),
  locale: word.default("C.UTF-8").describe("The locale of the databases. The image must have it."),
  localeProvider: z
    .enum(["libc", "icu", "builtin"])
    .default("libc")
    .describe("What sorts text. `icu` needs PostgreSQL 15, and `builtin` 17."),
  dataChecksums: z.boolean().default(true).describe("Whether data pages have checksums."),
});

const hbaLine = z
  .string()
  .max(1024)
  .meta(rules({ rule: "!self.contains('\\n')", message: "must be one line; give each rule its own entry" }));

const postgres = z.object({
  version: majorVersion.describe(
    "The major version. A higher one, and the image beside it, wait for a `majorUpgrade`.",
  ),
  image: imageName
    .optional()
    .describe(
      "Any image with PostgreSQL of that version. By default the operator's image for it, pinned when the cluster is created.",
    ),
  extensions: extensions
    .optional()
    .describe("Extensions from images of their own. Each is tried in a pod of its own before any member stops for it."),
  parameters: parameterMap
    .optional()
    .describe(
      `Settings for \`postgresql.conf\`, each a string, a number or a boolean: at most ${parameterLimits.count}, of ${parameterLimits.eachKiB} KiB each and ${parameterLimits.allKiB} KiB together. Those that Howdah sets itself are refused.`,
    ),
  hba: z
    .array(hbaLine)
    .max(256)
    .optional()
    .describe("Lines for `pg_hba.conf`. They come after Howdah's own rules and before its default."),
  hbaFrom: keyRef
    .optional()
    .describe(
      "A Secret with more lines, for rules that hold a password, as LDAP's do. They come after `hba`, but before a last `host all all all reject`.",
    ),
  initdb: initdb.prefault({}).describe("How the data is first created. A later change has no effect."),
});

const storage = z.object({
  size: size.describe(
    "The size of each member's volume. Raising it grows the volumes; lowering it moves the members to new ones.",
  ),
  className: className.describe(
    "The storage class, by default Kubernetes' own default. Changing it moves the members to new volumes.",
  ),
  growTo: size.optional().describe("Lets a volume that is filling up grow automatically, up to this size."),
  wal: z
    .object({
      size: size.describe("The size of each member's WAL volume."),
      className: className.describe("The storage class of the WAL volumes."),
    })
    .optional()
    .describe("A second volume for WAL. Adding or removing it moves the members to new volumes."),
  tablespaces,
});

const failover = z.object({
  detectAfter: duration("1s").default("3s").describe("How long the primary may be silent before an election."),
  diskStallAfter: duration("1s")
    .optional()
    .describe(
      "How long writes to the primary's volume may stall, while its agent still answers, before an election. The default is 30s, and it is never less than `detectAfter`.",
    ),
  replaceAfter: duration("1s")
    .default("5m")
    .describe("How long a member may be lost before a new one is built elsewhere."),
});

const placement = z.object({
  antiAffinity: z
    .enum(["Preferred", "Required"])
    .default("Preferred")
    .describe("With `Required`, a member stays unscheduled rather than share a node or zone with another."),
  topologyKey: z
    .string()
    .min(1)
    .max(317)
    .default("kubernetes.io/hostname")
    .describe("The node label that tells failure domains apart, such as `topology.kubernetes.io/zone`."),
});

const updateWindow = z.object({
  start: cron.describe("When the window opens, as a cron schedule of five fields."),
  duration: duration("1s").describe("How long the window stays open."),
  timeZone: timeZone.describe("The zone of `start`, such as `Europe/Paris`."),
});
export type UpdateWindow = z.infer<typeof updateWindow>;

const updates = z.object({
  policy: z
    .enum(["Automatic", "Manual"])
    .default("Automatic")
    .describe("With `Manual`, a change that needs a restart waits for a PgOperation."),
  method: updateMethod
    .default("InPlace")
    .describe("`Surge` adds a spare member first, so that no fewer are ready than `instances`."),
  windows: z
    .array(updateWindow)
    .max(32)
    .optional()
    .describe("When automatic restarts may happen. With none, at any time."),
});

const service = z.object({
  type: z.enum(["ClusterIP", "NodePort", "LoadBalancer"]).default("ClusterIP").describe("The type of the Service."),
  annotations: stringMap.optional().describe("Annotations for the Service."),
  loadBalancerSourceRanges: z
    .array(z.string().max(64))
    .max(256)
    .optional()
    .describe("The CIDR ranges that a `LoadBalancer` admits. By default all."),
});
export type ServiceOptions = z.infer<typeof service>;

const additionalService = z.object({
  name: dnsLabel().describe("The name of the Service."),
  target: z.enum(["rw", "ro", "pooler", "pooler-ro"]).describe("Which of the cluster's Services this is an alias of."),
});

const services = z.object({
  rw: service.optional().describe("The write Service, `<name>-rw`, which routes to the primary."),
  ro: service.optional().describe("The read Service, `<name>-ro`, which routes to the standbys."),
  pooler: service.optional().describe("The poolers' Service, `<name>-pooler`."),
  poolerRo: service.optional().describe("The poolers' read Service, `<name>-pooler-ro`."),
  additional: z
    .array(additionalService)
    .max(16)
    .meta(keyedBy("name"))
    .optional()
    .describe("More names for the same servers, to keep an old host name alive."),
});

export const clusterSpec = z.object({
  instances: z.int().min(1).max(9).describe("How many members: one primary, and the rest standbys."),
  postgres: postgres.describe("PostgreSQL itself."),
  storage: storage.describe("The members' volumes. They outlive the PgCluster."),
  resources: resources
    .optional()
    .describe("CPU and memory of the `postgres` container. Memory parameters follow from it unless they are set."),
  durability: z
    .enum(["Required", "Preferred", "Async"])
    .optional()
    .describe(
      "`Required`: commits wait for a standby (the default from 3 instances). `Preferred`: likewise, but the primary continues alone when none is left (the default below 3). `Async`: commits never wait, and a failover may lose some.",
    ),
  failover: failover.prefault({}).describe("How soon a failure is acted on."),
  placement: placement.prefault({}).describe("How members are spread."),
  disruptionBudget: z.boolean().default(true).describe("Whether a PodDisruptionBudget paces node drains."),
  updates: updates.prefault({}).describe("When and how changes that need a restart are rolled out."),
  ...sqlObjectFields,
  backups: backups.optional().describe("Where WAL is archived and backups go."),
  bootstrap: bootstrap
    .optional()
    .describe(
      "Where a new cluster's data comes from. The cluster's own volumes and backups take precedence if they descend from this same request. By default, initdb.",
    ),
  ...cloneFields,
  follow: follow
    .optional()
    .describe("Makes a new cluster a standby of another server. Removing it promotes the cluster at once."),
  serviceAccount: z
    .object({
      name: dnsLabel()
        .optional()
        .describe(
          "An account of your own, in place of `<name>.agent`. It must exist, and is given the agents' rights.",
        ),
      annotations: stringMap.optional().describe("Annotations for `<name>.agent`, such as those of workload identity."),
    })
    .meta(
      rules({
        rule: "!has(self.name) || !has(self.annotations)",
        message: "give name or annotations; an account of your own carries its own annotations",
      }),
    )
    .optional()
    .describe("The account of the members' pods, by default `<name>.agent`."),
  ...servingFields,
  services: services.optional().describe("How clients reach the cluster."),
  networkPolicy: networkPolicy
    .optional()
    .describe(
      "Closes the cluster's pods to all but these and each other. It needs a network plugin that enforces NetworkPolicies.",
    ),
  metadata: objectMetadata.optional().describe("Labels and annotations for every object of the cluster."),
  podTemplate: podTemplate("postgres").optional().describe("Merged into each member's pod."),
  fenced: z
    .array(dnsLabel())
    .max(32)
    .meta({ "x-kubernetes-list-type": "set" })
    .optional()
    .describe("Members whose PostgreSQL stays stopped, with the pod kept for inspection."),
  hibernate: z.boolean().default(false).describe("Removes the pods and keeps the volumes."),
  paused: z.boolean().default(false).describe("The operator only reports, and changes nothing. Failover still works."),
});

/** As the API server returns it, with its defaults filled in. `clusterSpec.parse` fills in the same ones. */
export type ClusterSpec = z.output<typeof clusterSpec>;

/** As a person writes it. */
export type ClusterSpecInput = z.input<typeof clusterSpec>;
