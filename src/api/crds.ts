import type * as z from "zod";
import { backupSpec, backupStatus } from "./backup.ts";
import { clusterStatus } from "./cluster-status.ts";
import { clusterSpec } from "./cluster.ts";
import { DNS_LABEL_ADVICE, isDnsLabel, MAX_CLUSTER_NAME_LENGTH, rules, type Rule } from "./fields.ts";
import { GROUP, pgBackups, pgClusters, pgOperations, pgReplicas, VERSION, type Kind } from "./kinds.ts";
import type { Manifest } from "./kubernetes.ts";
import {
  copiesServiceName,
  peersServiceName,
  probeServiceName,
  readServiceName,
  upgradeServiceName,
  writeServiceName,
} from "./names.ts";
import { replicaSpec, replicaStatus } from "./replica.ts";
import { toOpenApi, type OpenApiSchema } from "./openapi.ts";
import { operationSpec, operationStatus } from "./operation.ts";
import { serviceNames } from "./services.ts";
import { cloneRules } from "./clones.ts";

interface Column {
  name: string;
  type: "string" | "integer" | "date";
  jsonPath: string;
  /** 1 shows it only with `-o wide`. */
  priority?: 1;
}

export interface KindDefinition {
  kind: Kind<unknown>;
  shortName: string;
  description: string;
  spec: z.ZodType;
  status: z.ZodType;
  nameRules: Rule[];
  /** Those that compare the spec with the name, which only the top level sees. */
  rootRules: Rule[];
  columns: Column[];
  scale?: Record<string, string>;
}

const condition = (type: string, field: string): string => `.status.conditions[?(@.type=="${type}")].${field}`;
const age: Column = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };

const SERVICE_NAME_RULES: Rule[] = [
  {
    rule: `size(self.metadata.name) <= ${MAX_CLUSTER_NAME_LENGTH}`,
    message: `must have at most ${MAX_CLUSTER_NAME_LENGTH} characters, to leave room in the names made from it`,
  },
  { rule: isDnsLabel("self.metadata.name"), message: `must be ${DNS_LABEL_ADVICE}, because it names Services` },
];

/** What follows a cluster's name in those of its Services. */
const OWN_SERVICES = [
  ...Object.values(serviceNames("")),
  peersServiceName(""),
  probeServiceName(""),
  copiesServiceName(""),
  upgradeServiceName(""),
];

const SCALE = {
  specReplicasPath: ".spec.instances",
  statusReplicasPath: ".status.instances",
  labelSelectorPath: ".status.selector",
};

export const definitions: KindDefinition[] = [
  {
    kind: pgClusters,
    shortName: "pgc",
    description:
      "A highly available PostgreSQL cluster. Deleting it keeps its data, and applying it again adopts that.",
    spec: clusterSpec,
    status: clusterStatus,
    nameRules: SERVICE_NAME_RULES,
    rootRules: [
      ...cloneRules,
      {
        rule: "!has(self.spec.follow) || !has(self.spec.bootstrap) || !has(self.spec.bootstrap.__import__) || has(self.status) && has(self.status.__import__) && self.status.__import__.phase == 'Complete'",
        message: "cannot have an unfinished import beside spec.follow, as a standby cluster takes no writes",
        fieldPath: ".spec.bootstrap",
      },
      {
        rule: "!has(self.spec.fenced) || self.spec.fenced.all(member, member.replace(self.metadata.name, '', 1).matches('^-[0-9]+$'))",
        message: "must list members of this cluster by their whole names, as in <name>-2",
        fieldPath: ".spec.fenced",
      },
      {
        rule: `!has(self.spec.services) || !has(self.spec.services.additional) || self.spec.services.additional.all(service, !(service.name.replace(self.metadata.name, '', 1) in ['${writeServiceName("")}', '${readServiceName("")}', '${copiesServiceName("")}']))`,
        message: "must not name one of the cluster's own Services",
        fieldPath: ".spec.services.additional",
      },
      {
        rule: "has(self.spec.pooler) || !has(self.spec.services) || !has(self.spec.services.additional) || self.spec.services.additional.all(service, service.target != 'pooler')",
        message: "can have the target pooler only beside spec.pooler",
        fieldPath: ".spec.services.additional",
      },
      {
        rule: "has(self.spec.pooler) && has(self.spec.pooler.readOnly) && self.spec.pooler.readOnly || !has(self.spec.services) || !has(self.spec.services.additional) || self.spec.services.additional.all(service, service.target != 'pooler-ro')",
        message: "can have the target pooler-ro only beside spec.pooler.readOnly",
        fieldPath: ".spec.services.additional",
      },
    ],
    columns: [
      { name: "Instances", type: "integer", jsonPath: ".spec.instances" },
      { name: "Ready", type: "integer", jsonPath: ".status.readyInstances" },
      { name: "Primary", type: "string", jsonPath: ".status.primary" },
      { name: "Version", type: "integer", jsonPath: ".status.postgresVersion" },
      { name: "Protected", type: "string", jsonPath: condition("Protected", "status") },
      { name: "Status", type: "string", jsonPath: condition("Ready", "reason") },
      age,
      { name: "Durability", type: "string", jsonPath: ".status.durability", priority: 1 },
      { name: "Backed up", type: "string", jsonPath: condition("BackedUp", "status"), priority: 1 },
      { name: "Message", type: "string", jsonPath: condition("Ready", "message"), priority: 1 },
    ],
    scale: SCALE,
  },
  {
    kind: pgReplicas,
    shortName: "pgr",
    description: "Standbys of a PgCluster that only serve reads. Deleting it deletes their volumes.",
    spec: replicaSpec,
    status: replicaStatus,
    nameRules: [
      ...SERVICE_NAME_RULES,
      {
        rule: `![${OWN_SERVICES.map((name) => `'${name}'`).join(", ")}].exists(ending, self.metadata.name == self.spec.cluster + ending)`,
        message: "must not be that of one of the cluster's own Services",
      },
    ],
    rootRules: [],
    columns: [
      { name: "Cluster", type: "string", jsonPath: ".spec.cluster" },
      { name: "Instances", type: "integer", jsonPath: ".spec.instances" },
      { name: "Ready", type: "integer", jsonPath: ".status.readyInstances" },
      { name: "Delay", type: "string", jsonPath: ".spec.delay" },
      { name: "Status", type: "string", jsonPath: condition("Ready", "reason") },
      age,
      { name: "Message", type: "string", jsonPath: condition("Ready", "message"), priority: 1 },
    ],
    scale: SCALE,
  },
  {
    kind: pgBackups,
    shortName: "pgb",
    description: "One backup of a PgCluster. Deleting it cancels it, or else keeps the data, which retention removes.",
    spec: backupSpec,
    status: backupStatus,
    nameRules: [],
    rootRules: [],
    columns: [
      { name: "Cluster", type: "string", jsonPath: ".spec.cluster" },
      { name: "Repository", type: "string", jsonPath: ".status.repository" },
      { name: "Type", type: "string", jsonPath: ".spec.type" },
      { name: "Phase", type: "string", jsonPath: ".status.phase" },
      age,
      { name: "Message", type: "string", jsonPath: ".status.message" },
    ],
  },
  {
    kind: pgOperations,
    shortName: "pgop",
    description: "One thing to do to a PgCluster, once. Deleting it cancels it.",
    spec: operationSpec,
    status: operationStatus,
    nameRules: [],
    rootRules: [],
    columns: [
      { name: "Cluster", type: "string", jsonPath: ".spec.cluster" },
      { name: "Verb", type: "string", jsonPath: ".status.verb" },
      { name: "Phase", type: "string", jsonPath: ".status.phase" },
      age,
      { name: "Message", type: "string", jsonPath: ".status.message" },
    ],
  },
];

export function customResourceDefinition(definition: KindDefinition): Manifest {
  const { kind, plural } = definition.kind;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: "Namespaced",
      names: { kind, plural, singular: kind.toLowerCase(), shortNames: [definition.shortName], categories: ["howdah"] },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources: { status: {}, ...(definition.scale && { scale: definition.scale }) },
          additionalPrinterColumns: definition.columns,
          schema: { openAPIV3Schema: rootSchema(definition) },
        },
      ],
    },
  };
}

function rootSchema({ description, spec, status, nameRules, rootRules }: KindDefinition): OpenApiSchema {
  const checks = [...nameRules.map((rule) => ({ ...rule, fieldPath: ".metadata.name" })), ...rootRules];
  return {
    type: "object",
    description,
    required: ["spec"],
    properties: {
      apiVersion: { type: "string" },
      kind: { type: "string" },
      metadata: { type: "object", properties: { name: { type: "string" } } },
      spec: { description: "What is asked for.", ...toOpenApi(spec) },
      // A default inside status applies only if status has one too. Without it, a new object looks current to Flux.
      status: { description: "What the operator observes.", ...toOpenApi(status), default: { observedGeneration: -1 } },
    },
    ...(checks.length > 0 && rules(...checks)),
  };
}
