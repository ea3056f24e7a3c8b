import {
  DATA_VOLUME,
  isHowdahsPath,
  mounts,
  postgresContainer,
  SOCKET_VOLUME,
  userContainers,
  type VolumeNames,
} from "../core/containers.ts";
import { some, type ClusterDraft, type Container, type PodSpec, type Resources, type Volume } from "../core/draft.ts";
import type { Field } from "../core/field.ts";
import { userStrings } from "../core/metadata.ts";
import { affinityPart, scheduling } from "../core/placement.ts";
import { containerFields, copyEntry } from "../core/pod-spec.ts";
import { quantity, resources } from "../core/sizing.ts";
import type { Context } from "../core/source.ts";
import { noteTablespaceMount } from "../core/tablespaces.ts";

const NO_SIDECARS = "Howdah has none of StackGres's sidecars.";
const PROBES = "Howdah sets its own probes.";

export function pods(spec: Field, context: Context): Pick<ClusterDraft, "resources" | "placement" | "podTemplate"> {
  const field = spec.at("pods");
  for (const name of ["disablePostgresUtil", "disableEnvoy"]) field.at(name).omitted(NO_SIDECARS);
  field.leave({
    managementPolicy: ["Howdah starts members in the order that is safe.", "OrderedReady"],
    updateStrategy: ["See updates.policy, updates.method and updates.windows.", { type: "OnlyDbOps" }],
    ...{ livenessProbe: PROBES, readinessProbe: PROBES, startupProbe: PROBES },
    "scheduling.backup": "Backups run in the postgres container.",
    customInitVolumeMounts: NO_SIDECARS,
  });

  const pod = { ...placed(field.at("scheduling"), context), ...custom(field) };
  const [labels, annotations] = ["labels", "annotations"].map((part) =>
    userStrings(
      context.source,
      field.at(`metadata.${part}`),
      spec.at(`metadata.${part}.pods`),
      spec.at(`metadata.${part}.clusterPods`),
    ),
  );
  // Only `production` keeps pods apart, and only `development` gives them no resources.
  const profile = spec.at("profile").word("production", "testing", "development") ?? "production";
  const options = spec.at("nonProductionOptions");
  const mayShare = options.at("disableClusterPodAntiAffinity").flag() ?? profile !== "production";
  const isUnlimited = options.at("disablePatroniResourceRequirements").flag() ?? profile === "development";
  for (const [name, option] of options.entries()) {
    if (/^(enableSet|disableClusterResource)/.test(name))
      option.omitted("The postgres container gets the whole profile.");
  }
  return {
    resources: amounts(spec, isUnlimited, context),
    placement: mayShare ? undefined : { antiAffinity: "Required" },
    podTemplate: some({ metadata: some({ labels, annotations }), spec: some(pod) }),
  };
}

function placed(field: Field, context: Context): PodSpec {
  const names = ["nodeSelector", "priorityClassName", "tolerations", "topologySpreadConstraints"];
  const parts = ["nodeAffinity", "podAffinity", "podAntiAffinity"] as const;
  const rules = parts.map((name) => [name, affinityPart(name, field.at(name), context)] as const);
  return {
    ...scheduling(context, "postgres", Object.fromEntries(names.map((name) => [name, field.at(name)]))),
    affinity: some(Object.fromEntries(rules)),
  };
}

function custom(field: Field): PodSpec {
  const volumes = field
    .at("customVolumes")
    .items()
    .flatMap((item) => copyEntry<Volume>("volumes", item) ?? []);
  // StackGres puts `c-`, or earlier `custom-`, before the names of custom volumes, and mounts must use that name.
  const volumeName: VolumeNames = (name) => {
    const own = volumes.find((volume) => [name, name.replace(/^c(ustom)?-/, "")].includes(volume.name));
    return own?.name ?? (name === "socket" ? SOCKET_VOLUME : name.endsWith("-data") ? DATA_VOLUME : undefined);
  };
  const forPostgres = (path: string): Field => {
    for (const [name, other] of field.at(path).entries())
      if (name !== "patroni") other.unsupported(`Set it on the container in podTemplate. ${NO_SIDECARS}`);
    return field.at(`${path}.patroni`);
  };
  const mounted = forPostgres("customVolumeMounts");
  const wanted = mounts(mounted, volumeName);
  noteTablespaceMount(mounted, ...wanted.flatMap(({ name, mountPath }) => [name, mountPath]));
  const allowed = wanted.filter(({ mountPath }) => !isHowdahsPath(mountPath));
  if (allowed.length < wanted.length) mounted.remark("unsupported", "A mount at a path of Howdah's own is left out.");
  const own: Partial<Container> = {
    ...containerFields({ env: forPostgres("customEnv"), envFrom: forPostgres("customEnvFrom") }),
    volumeMounts: some(allowed),
  };
  return {
    initContainers: some(userContainers(field.at("customInitContainers"), volumeName)),
    containers: some([...postgresContainer(own), ...userContainers(field.at("customContainers"), volumeName)]),
    volumes: some(volumes),
  };
}

function amounts(spec: Field, isUnlimited: boolean, { input, object }: Context): Resources {
  const [reference, overrides] = [spec.at("sgInstanceProfile"), spec.at("pods.resources")];
  const profile = input.follow(reference, "SGInstanceProfile", object, "the cluster asks for no CPU or memory");
  if (!reference.present && !isUnlimited) reference.remark("check", "StackGres would make a profile. Set resources.");
  if (isUnlimited) {
    const reason = "This cluster has resource requirements turned off.";
    profile?.remark("changed", `${reason} So ${object.name} has no resources.`);
    overrides.omitted(reason);
  }
  const patroni = overrides.at("containers.patroni");
  for (const [name, field] of [...overrides.entries(), ...overrides.at("containers").entries()]) {
    if (name !== "containers" && field !== patroni) field.omitted(NO_SIDECARS);
  }
  const sidecars = ["containers", "initContainers"].flatMap((name) => [name, `requests.${name}`]);
  for (const path of sidecars) profile?.at(path).omitted(NO_SIDECARS);

  const pair = (field?: Field): Record<string, string> =>
    some({ cpu: field && quantity(field.at("cpu")), memory: field && quantity(field.at("memory")) }) as Record<
      string,
      string
    >;
  const huge = (size: string): string | undefined => profile && quantity(profile.at("hugePages").key(size));
  const pages = some({ "hugepages-2Mi": huge("hugepages-2Mi"), "hugepages-1Gi": huge("hugepages-1Gi") }) as Record<
    string,
    string
  >;
  const own = resources(patroni);
  const wanted = some({
    requests: some({ ...pair(profile), ...pair(profile?.at("requests")), ...pages, ...own?.requests }),
    limits: some({ ...pair(profile), ...pages, ...own?.limits }),
  });
  return isUnlimited ? undefined : wanted;
}
