// Services and poolers.
import { some, type Alias, type ClusterDraft, type Pooler, type PodSpec, type Service } from "../core/draft.ts";
import type { Field } from "../core/field.ts";
import { restricts } from "../core/hba.ts";
import type { InputObject } from "../core/input.ts";
import { userMetadata, userStrings } from "../core/metadata.ts";
import { schedulingAt } from "../core/placement.ts";
import { podFields } from "../core/pod-spec.ts";
import { GUARDED_POOLER, guardsPooler, IGNORES_OPTIONS, poolerSettings, poolMode } from "../core/pooler.ts";
import { NO_SERVICE_LABELS, OWN_PGBOUNCER, POOLER_LOGIN } from "../core/sentences.ts";
import { serviceFrom } from "../core/services.ts";
import { resources } from "../core/sizing.ts";
import type { Context } from "../core/source.ts";

export function access(spec: Field, context: Context): Pick<ClusterDraft, "pooler" | "services"> {
  const { object, input } = context;
  const disabled = spec.at("managed.services.disabledDefaultServices");
  const without = disabled.texts();
  if (without.includes("ro")) disabled.changed("Howdah always makes its read Service.");
  // `-r` leads to any instance, and only the primary is always there.
  const usual = (
    [
      ["rw", "rw"],
      ["ro", "ro"],
      ["r", "rw"],
    ] as const
  ).filter(([suffix]) => !without.includes(suffix));
  const additional: Alias[] = usual.map(([suffix, target]) => ({ name: `${object.name}-${suffix}`, target }));

  const options: Partial<Record<Alias["target"], Service>> = {};
  for (const managed of spec.at("managed.services.additional").items()) {
    managed.at("updateStrategy").omitted("Howdah patches its Services.");
    const template = managed.at("serviceTemplate");
    const target = managed.at("selectorType").word("rw", "ro", "r") === "ro" ? "ro" : "rw";
    const name = template.at("metadata.name").text();
    if (name) additional.push({ name, target });
    const wanted = templated(template, context);
    if (wanted && options[target]) {
      template.remark(
        "unsupported",
        `An earlier entry has set services.${target}, so this one is only a name for that.`,
      );
    } else if (wanted) {
      options[target] = wanted;
      template.remark("changed", `Its type and annotations go to Howdah's own Service, by services.${target}.`);
    }
  }

  const poolers = input.attachedTo(object, "Pooler", "cluster.name").filter(({ spec: own }) => {
    const isGuarded = guardsPooler([own.at("pgbouncer.parameters")]) || restricts(own.at("pgbouncer.pg_hba"));
    if (isGuarded) own.unsupported(GUARDED_POOLER);
    return !isGuarded;
  });
  const isWriter = ({ spec: own }: InputObject): boolean => (own.at("type").peek() ?? "rw") === "rw";
  const first = poolers.find(isWriter);
  for (const other of poolers) {
    const target = isWriter(other) ? "pooler" : "ro";
    additional.push({ name: other.name, target });
    if (other === first) continue;
    const outcome = target === "ro" ? "the standbys, with no pooling" : `the pooler made from ${first?.name}`;
    other.spec.unsupported(`A PgCluster has one pooler, before the primary. This name now leads to ${outcome}.`);
  }
  const pooled = first && templated(first.spec.at("serviceTemplate"), context);
  return { pooler: first && pooler(first.spec, context), services: { ...options, pooler: pooled, additional } };
}

function templated(template: Field, { source }: Context): Service {
  template.at("metadata.labels").decline(NO_SERVICE_LABELS);
  return serviceFrom(template.at("spec"), userStrings(source, template.at("metadata.annotations")));
}

function pooler(spec: Field, context: Context): Pooler {
  spec.at("type").text();
  spec.leave({
    deploymentStrategy: "Howdah rolls poolers one at a time.",
    monitoring: ["The cluster's monitoring.podMonitor covers its poolers.", { enablePodMonitor: false }],
    "pgbouncer.authQuery": POOLER_LOGIN,
    "pgbouncer.authQuerySecret": POOLER_LOGIN,
    "pgbouncer.pg_hba": "The pooler has no rules of its own. Limit who reaches it with a NetworkPolicy.",
    "pgbouncer.paused": ["Howdah pauses the pooler only for a switchover.", false],
  });
  const template = spec.at("template.spec");
  const containers = template.at("containers").items();
  const own = containers.find((container) => container.at("name").is("pgbouncer"));
  own?.at("name").text();
  own?.at("image").decline(OWN_PGBOUNCER);
  for (const other of containers.filter((container) => container !== own)) {
    other.unsupported("Add this container to pooler.podTemplate, if you still need it.");
  }
  const pod: PodSpec = {
    ...schedulingAt(context, "pooler", template),
    ...podFields({
      imagePullSecrets: template.at("imagePullSecrets"),
      securityContext: template.at("securityContext"),
    }),
  };
  const { mode, parameters } = poolerSettings([spec.at("pgbouncer.parameters")], IGNORES_OPTIONS);
  return {
    instances: spec.at("instances").integer() ?? 1,
    mode: mode ?? poolMode(spec.at("pgbouncer.poolMode")) ?? "session",
    parameters,
    resources: own && resources(own.at("resources")),
    podTemplate: some({ metadata: userMetadata(context.source, spec.at("template.metadata")), spec: some(pod) }),
  };
}
