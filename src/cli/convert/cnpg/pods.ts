import { postgresContainer } from "../core/containers.ts";
import { some, type ClusterDraft, type PodSpec, type Volume } from "../core/draft.ts";
import type { Field } from "../core/field.ts";
import { affinityPart, scheduling } from "../core/placement.ts";
import { containerFields, copyAt, podFields, securityFields } from "../core/pod-spec.ts";
import { quantity } from "../core/sizing.ts";
import type { Context } from "../core/source.ts";

const USUAL_ID = 26;

export function pods(spec: Field, context: Context): Pick<ClusterDraft, "placement" | "podTemplate"> {
  const affinity = spec.at("affinity");
  const projected = copyAt<Volume["projected"]>("volumes.projected", spec.at("projectedVolumeTemplate"));
  const container = containerFields({
    env: spec.at("env"),
    envFrom: spec.at("envFrom"),
    imagePullPolicy: spec.at("imagePullPolicy"),
    securityContext: spec.at("securityContext"),
  });
  const pod: PodSpec = {
    ...podFields({ imagePullSecrets: spec.at("imagePullSecrets"), schedulerName: spec.at("schedulerName") }),
    ...scheduling(context, "postgres", {
      nodeSelector: affinity.at("nodeSelector"),
      priorityClassName: spec.at("priorityClassName"),
      tolerations: affinity.at("tolerations"),
      topologySpreadConstraints: spec.at("topologySpreadConstraints"),
    }),
    affinity: furtherAffinity(affinity, context),
    securityContext: securityContext(spec),
    containers: some(
      postgresContainer({ ...container, volumeMounts: projected && [{ name: "projected", mountPath: "/projected" }] }),
    ),
    volumes: some([
      ...(projected ? [{ name: "projected", projected }] : []),
      ...limited(spec.at("ephemeralVolumesSizeLimit")),
    ]),
  };
  return { placement: placement(affinity), podTemplate: some({ spec: some(pod) }) };
}

function placement(affinity: Field): ClusterDraft["placement"] {
  const [enabled, type, key] = ["enablePodAntiAffinity", "podAntiAffinityType", "topologyKey"].map((name) =>
    affinity.at(name),
  );
  if (enabled?.flag() !== false) {
    return some({
      antiAffinity: type?.choice({ preferred: "Preferred", required: "Required" }),
      topologyKey: key?.text(),
    });
  }
  enabled.changed("Howdah always prefers to keep members apart, but lets them share a node.");
  for (const field of [type, key]) field?.omitted("It has no effect without enablePodAntiAffinity.");
  return undefined;
}

function furtherAffinity(affinity: Field, context: Context): PodSpec["affinity"] {
  return some({
    nodeAffinity: affinityPart("nodeAffinity", affinity.at("nodeAffinity"), context),
    podAffinity: affinityPart("podAffinity", affinity.at("additionalPodAffinity"), context),
    podAntiAffinity: affinityPart("podAntiAffinity", affinity.at("additionalPodAntiAffinity"), context),
  });
}

function securityContext(spec: Field): PodSpec["securityContext"] {
  const unusual = (field: Field): Field | undefined =>
    field.is(USUAL_ID) ? field.omitted("Howdah runs any image under any uid, by default 999.") : field;
  const ids = securityFields({
    runAsUser: unusual(spec.at("postgresUID")),
    runAsGroup: unusual(spec.at("postgresGID")),
    seccompProfile: spec.at("seccompProfile"),
  });
  const given = spec.at("podSecurityContext").resolve();
  return some({ ...ids, ...podFields({ securityContext: given }).securityContext });
}

function limited(limits: Field): Volume[] {
  const [shared, temporary] = [quantity(limits.at("shm")), quantity(limits.at("temporaryData"))];
  return [
    ...(shared ? [{ name: "howdah-shm", emptyDir: { medium: "Memory", sizeLimit: shared } }] : []),
    ...(temporary ? [{ name: "howdah-tmp", emptyDir: { sizeLimit: temporary } }] : []),
  ];
}
