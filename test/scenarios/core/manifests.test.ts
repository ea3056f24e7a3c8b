// What the API server accepts and refuses, with Howdah's CRDs and policies. Nothing here starts a pod.
import { expect } from "vitest";
import { parse } from "yaml";
import { clusterSpec } from "../../../src/api/cluster.ts";
import { pgOperations } from "../../../src/api/kinds.ts";
import { services } from "../../../src/api/resources.ts";
import { answerTo, clientAs } from "../support/identities.ts";
import { applyObjects, bareScenario, DEFAULT_SPEC, kubectl } from "../support/scenario.ts";
import type { Stage } from "../support/trial.ts";

const object = (kind: string, name: string, spec: object) => ({
  apiVersion: "howdah.dev/v1",
  kind,
  metadata: { name },
  spec,
});
const cluster = (spec: object, name = "shop") => object("PgCluster", name, { ...DEFAULT_SPEC, ...spec });
const postgres = (fields: object) => cluster({ postgres: { version: 17, ...fields } });
const many = (count: number, prefix = "app.setting_", value = "on") =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, value]));
const operation = (spec: object) => object("PgOperation", "job", { cluster: "shop", ...spec });

/** Asks as kubectl does, which has unknown fields refused. */
function tryCreating({ kube, namespace }: Stage, body: ReturnType<typeof object>) {
  const path = `/apis/${body.apiVersion}/namespaces/${namespace}/${body.kind.toLowerCase()}s`;
  return answerTo(kube.request({ method: "POST", path, query: { dryRun: "All", fieldValidation: "Strict" }, body }));
}

const dryRun = (namespace: string) => ["apply", "-n", namespace, "--dry-run=server", "-f", "-"];

const BAD_MANIFESTS: [manifest: ReturnType<typeof object>, refusal: RegExp][] = [
  [cluster({ instance: 3 }), /unknown field "spec.instance"/],
  [cluster({ instances: 0 }), /spec.instances.*greater than or equal to 1/],
  [cluster({ instances: 10 }), /spec.instances.*less than or equal to 9/],
  [cluster({ storage: undefined }), /spec.storage: Required value/],
  [cluster({ storage: { size: "10GB" } }), /spec.storage.size.*such as 10Gi/],
  [cluster({ storage: { size: "500m" } }), /spec.storage.size.*at least 64Mi/],
  [cluster({ storage: { size: "1Gi", wal: { size: "-1Gi" } } }), /spec.storage.wal.size.*at least 64Mi/],
  [cluster({ resources: { limits: { memory: "4GB" } } }), /spec.resources.limits.memory.*such as 2, 500m or 4Gi/],
  [cluster({ resources: { limits: { memory: "Gi" } } }), /spec.resources.limits.memory.*should match/],
  [cluster({ resources: { limits: { memory: "512m" } } }), /spec.resources.limits.*memory must be at least 1Mi/],
  [cluster({ pooler: { resources: { limits: { memory: 512 } } } }), /spec.pooler.resources.limits.*at least 1Mi/],
  [cluster({ durability: "required" }), /spec.durability.*"Required", "Preferred", "Async"/],
  [cluster({ failover: { replaceAfter: "1d" } }), /spec.failover.replaceAfter.*in ms, s, m or h/],
  [cluster({ failover: { detectAfter: "10ms" } }), /spec.failover.detectAfter.*at least 1s/],
  [cluster({ updates: { windows: [{ start: "0 0 2 * * SUN", duration: "2h" }] } }), /windows\[0\].start.*five fields/],
  [cluster({ services: { additional: [{ name: "old_db", target: "rw" }] } }), /additional\[0\].name.*lower-case/],
  [cluster({ podTemplate: { spec: { nodeSelecter: {} } } }), /unknown field "spec.podTemplate.spec.nodeSelecter"/],
  [cluster({ podTemplate: { spec: { containers: [{ image: "a" }] } } }), /containers\[0\].name: Required value/],
  [cluster({}, "a".repeat(41)), /metadata.name.*at most 40 characters/],
  [cluster({ fenced: ["shop2"] }), /spec.fenced.*members of this cluster/],
  [
    cluster({ services: { additional: [{ name: "shop-rw", target: "ro" }] } }),
    /spec.services.additional.*own Services/,
  ],
  [postgres({ parameters: { search_path: "a,\nb" } }), /spec.postgres.parameters: search_path: must be one line/],
  [cluster({}, "1shop"), /metadata.name.*starting with a letter/],
  [cluster({}, "shop.eu"), /metadata.name.*lower-case letters, digits and '-'/],
  [postgres({ version: 12 }), /spec.postgres.version.*greater than or equal to 13/],
  [postgres({ version: 99 }), /spec.postgres.version.*must be a major version of PostgreSQL/],
  [postgres({ version: 17.6 }), /spec.postgres.version.*integer/],
  [postgres({ hba: ["local all all peer\nhost all all all trust"] }), /spec.postgres.hba\[0\].*one line/],
  [postgres({ parameters: { fsync: false } }), /spec.postgres.parameters: fsync: reserved[^;]*; remove it$/m],
  [
    postgres({ parameters: { Synchronous_Commit: "off" } }),
    /spec.postgres.parameters: Synchronous_Commit: reserved.*spec.durability/,
  ],
  [postgres({ parameters: { "fsync ": "off" } }), /spec.postgres.parameters: fsync : not a parameter name/],
  [postgres({ parameters: { search_path: ["a", "b"] } }), /spec.postgres.parameters: search_path: must be a string/],
  [postgres({ parameters: { TimeZone: "UTC", timezone: "CET" } }), /spec.postgres.parameters: .*given twice/],
  [postgres({ parameters: { TimeZone: "UTC", Timezone: "CET" } }), /spec.postgres.parameters: .*given twice/],
  [postgres({ parameters: { ...many(999), "App.setting_7": 1 } }), /spec.postgres.parameters: .*given twice/],
  [postgres({ parameters: many(1001) }), /spec.postgres.parameters: must have at most 1000 entries/],
  [postgres({ parameters: many(10_000) }), /spec.postgres.parameters: must have at most 1000 entries/],
  [postgres({ parameters: { "app.key": "x".repeat(1e6) } }), /parameters: app.key: must have at most 32 KiB/],
  [postgres({ parameters: many(5, "app.key_", "x".repeat(30_000)) }), /parameters: must have at most 128 KiB/],
  [cluster({ pooler: { parameters: many(257) } }), /spec.pooler.parameters.*at most 256/],
  [cluster({ metadata: { labels: many(257) } }), /spec.metadata.labels.*at most 256/],
  [operation({}), /exactly one of switchover, failover/],
  [operation({ restart: null }), /write \{\} for a verb with no options/],
  [operation({ restart: {}, switchover: {} }), /exactly one of switchover, failover/],
  [operation({ failover: { to: "shop-2", acceptDataLoss: true } }), /spec.clusterUID: Required value.*destroy data/],
  [operation({ clusterUID: "1", failover: { to: "shop-2", acceptDataLoss: false } }), /acceptDataLoss.*must be true/],
  [operation({ rebuild: {} }), /spec.rebuild.member: Required value/],
  [operation({ restart: {}, runAt: "tomorrow" }), /spec.runAt.*date-time/],
];

bareScenario("a bad manifest is refused with the field and the cause", async (stage) => {
  for (const [manifest, expected] of BAD_MANIFESTS) {
    expect.soft(await tryCreating(stage, manifest), JSON.stringify(manifest).slice(0, 500)).toMatch(expected);
  }
});

bareScenario("good manifests are accepted whole, with the schema's own defaults", async ({ namespace }) => {
  const stored = async (text: string) => JSON.parse(await kubectl([...dryRun(namespace), "-o", "json"], text));
  await kubectl(["apply", "-n", namespace, "--dry-run=server", "-f", "examples"]);

  const least = await stored(JSON.stringify(cluster({}, "a".repeat(40))));
  expect(least.spec).toEqual(clusterSpec.parse(DEFAULT_SPEC));
  for (const parameters of [many(1000, "app.setting_", "x".repeat(100)), many(1000, "App.A"), many(100, "App.A")])
    expect((await stored(JSON.stringify(postgres({ parameters })))).spec.postgres.parameters).toEqual(parameters);

  const text = `
    apiVersion: howdah.dev/v1
    kind: PgCluster
    metadata: {name: shop}
    spec:
      instances: 2
      postgres:
        version: 17
        parameters: {max_connections: 200, jit: off, random_page_cost: 1.1, auto_explain.log_min_duration: 1s}
      storage: {size: 1.5Gi, growTo: 1T}
      fenced: [shop-12]
      services: {additional: [{name: shop-primary, target: rw}]}
      resources: {requests: {cpu: 1, memory: 1Gi}, limits: {memory: 1181116006400m}}
      updates: {windows: [{start: "0 2 * * SUN", duration: 1h30m}, {start: "@daily", duration: 1h}]}
      podTemplate:
        spec:
          securityContext: {runAsUser: 1234}
          containers:
            - {name: postgres, env: [{name: TZ, value: UTC}]}
            - {name: exporter, image: exporter, resources: {limits: {cpu: 1}}, readinessProbe: {httpGet: {port: 80}}}
  `;
  const { spec } = await stored(text);
  expect(spec).toEqual(clusterSpec.parse(parse(text, { version: "1.1" }).spec));
  expect(spec.postgres.parameters.jit).toBe(false);
});

bareScenario("an operation cannot be changed, only cancelled", async ({ kube, namespace }) => {
  await applyObjects(namespace, operation({ switchover: { to: "shop-2" }, runAt: "2999-01-01T00:00:00Z" }));
  const patch = (spec: object) => answerTo(kube.patch(pgOperations, { namespace, name: "job" }, { spec }));

  expect(await patch({ cluster: "other" })).toMatch(/spec.cluster: Forbidden: cannot be changed/);
  expect(await patch({ switchover: { to: "shop-3" } })).toMatch(/spec.switchover: Forbidden/);
  expect(await patch({ switchover: null, restart: {} })).toMatch(/spec.restart: Forbidden/);
  expect(await patch({ runAt: null })).toMatch(/spec.runAt: Forbidden/);
  expect(await patch({ timeout: "1h" })).toMatch(/spec.timeout: Forbidden/);
  expect(await patch({ cancel: true })).toBe("accepted");
  expect(await patch({ cancel: null })).toMatch(/spec.cancel: Forbidden: cannot be taken back/);
});

bareScenario("an agent can point its Service at another member, and change nothing else", async (stage) => {
  const { namespace } = stage;
  const service = (name: string, owner?: string) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, labels: owner && { "howdah.dev/cluster": owner } },
    spec: { ports: [{ port: 5432 }], selector: { "howdah.dev/cluster": owner, "howdah.dev/member": `${owner}-1` } },
  });
  await applyObjects(namespace, service("shop-rw", "shop"), service("bank-rw", "bank"), service("foreign-rw"));
  // More than an agent's own Role allows, so that each refusal is the policy's.
  await kubectl(["create", "role", "-n", namespace, "wide", "--verb=get,patch", "--resource=services"]);
  const accounts = ["shop.agent", "foreign.agent", "vault.agent"].map(
    (name) => `--serviceaccount=${namespace}:${name}`,
  );
  await kubectl(["create", "rolebinding", "-n", namespace, "wide", "--role=wide", ...accounts]);

  const patch = async (change: object, name = "shop-rw", account = "shop.agent") => {
    const client = await clientAs(stage, { user: `system:serviceaccount:${namespace}:${account}` });
    return answerTo(client.patch(services, { namespace, name }, change));
  };
  const route = (member: string | null) => ({ spec: { selector: { "howdah.dev/member": member } } });

  await expect.poll(() => patch(route("shop-2"))).toBe("accepted");
  for (const member of ["bank-1", "shop-1-1", "shop-x", null]) {
    expect(await patch(route(member))).toMatch(/only to a member of its own cluster/);
  }
  for (const change of [
    { spec: { externalIPs: ["192.0.2.1"] } },
    { spec: { type: "NodePort" } },
    { spec: { ports: [{ port: 5433 }] } },
    { spec: { selector: { "howdah.dev/cluster": null } } },
    { spec: { selector: { app: "web" } } },
    { metadata: { annotations: { "service.beta.kubernetes.io/aws-load-balancer-scheme": "internet-facing" } } },
    { metadata: { annotations: { "howdah.dev/agent-accounts": "default" } } },
    { metadata: { labels: { "howdah.dev/cluster": null } } },
    { metadata: { finalizers: ["howdah.dev/stay"] } },
  ]) {
    expect(await patch(change), JSON.stringify(change)).toMatch(/may change nothing of a Service but/);
  }
  // A webhook may add this to the agent's write, and the policy cannot tell who did.
  expect(await patch({ metadata: { annotations: { note: "x" } } })).toBe("accepted");
  expect(await patch(route("shop-2"), "bank-rw")).toMatch(/only a Service of its own cluster/);
  expect(await patch(route("foreign-2"), "foreign-rw", "foreign.agent")).toMatch(/only a Service of its own cluster/);
  expect(await patch({ spec: { selector: { app: "web" } } }, "foreign-rw", "vault.agent")).toBe("accepted");
});
