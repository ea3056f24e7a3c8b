// What stands between a cluster and its applications.
import * as z from "zod";
import { duration, keyedBy, objectName, parameterMap, resources, rules, sqlName, stringMap } from "./fields.ts";
import { podTemplate } from "./pod-template.ts";

const pooler = z.object({
  instances: z.int().min(1).max(32).default(2).describe("How many pods. Each has pools of its own."),
  mode: z
    .enum(["session", "transaction"])
    .default("session")
    .describe("How long a client keeps its server connection. Only `transaction` hides a switchover."),
  readOnly: z
    .boolean()
    .optional()
    .describe("The same pods also pool for the standbys, behind the Service `<name>-pooler-ro`."),
  parameters: parameterMap
    .meta({ maxProperties: 256 })
    .optional()
    .describe(
      "Settings for PgBouncer, such as `default_pool_size`, which otherwise follows from `max_connections`. Those that Howdah sets itself are refused.",
    ),
  resources: resources.optional().describe("CPU and memory of the `pooler` container."),
  podTemplate: podTemplate("pooler").optional().describe("Merged into each pooler's pod."),
});
export type PoolerSpec = z.infer<typeof pooler>;

const tls = z.object({
  required: z
    .boolean()
    .optional()
    .describe(
      "Members and poolers refuse clients without TLS, whatever `postgres.hba` says. By default true, but a cluster whose volumes predate this field admits them, with a warning.",
    ),
  secretName: objectName
    .optional()
    .describe(
      "A Secret with `tls.crt`, `tls.key` and perhaps `ca.crt`, such as cert-manager makes. Clients are shown that certificate, and its renewals are followed.",
    ),
  lifetime: duration("30s")
    .optional()
    .describe("How long Howdah's own certificates last: by default a year. They are renewed after two thirds of it."),
  caLifetime: duration("30s").optional().describe("The same for Howdah's own CA: by default ten years."),
});

const query = z
  .object({
    name: z
      .string()
      .max(128)
      .regex(/^[A-Za-z][-A-Za-z0-9_]*$/)
      .describe("Each column that is no label becomes the metric `<name>_<column>`."),
    database: sqlName.optional().describe("Where it runs. By default in the first database."),
    sql: z
      .string()
      .min(1)
      .max(8192)
      .describe("One SELECT, of at most 1000 rows. It can read every table, and write none."),
    labels: z.array(sqlName).max(16).optional().describe("The columns that are labels."),
    timeout: duration("10ms").default("5s").describe("When it is cancelled: after 8s at the latest."),
  })
  .meta(
    rules({
      rule: "duration(self.timeout) <= duration('8s')",
      message: "must be at most 8s, to fit into a scrape",
      fieldPath: ".timeout",
    }),
  );

const monitoring = z.object({
  podMonitor: z
    .object({ labels: stringMap.optional().describe("Labels, such as those that your Prometheus selects by.") })
    .optional()
    .describe("Makes a PodMonitor for the members and the poolers, once that kind exists."),
  queries: z
    .array(query)
    .max(32)
    .meta(keyedBy("name"))
    .optional()
    .describe("Metrics of your own. Each member runs them at each scrape."),
});

export const servingFields = {
  pooler: pooler.optional().describe("PgBouncer in front of the primary, behind the Service `<name>-pooler`."),
  tls: tls
    .optional()
    .describe("Certificates. By default the cluster has a CA of its own, and all renew by themselves."),
  monitoring: monitoring
    .optional()
    .describe("Members and poolers serve `/metrics` on the port `metrics`, with or without this."),
};
