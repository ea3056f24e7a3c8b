import type { V1NodeAffinity, V1PodAntiAffinity } from "@kubernetes/client-node";
import { labels } from "../../../api/names.ts";
import { formatQuantity } from "../../../api/quantity.ts";
import type { Claim, Pod } from "../../../api/resources.ts";
import { JOB_VARIABLE, type JobInput } from "../../../wire/job.ts";
import { jobCommand } from "../../../wire/pod.ts";
import type { Instance } from "../lifecycle/instance.ts";
import { newVolumeBytes } from "../lifecycle/sizes.ts";
import { linksFor, newClaim } from "../lifecycle/volumes.ts";
import { isMemberName } from "../members/members.ts";
import type { Pins } from "../operator-state.ts";
import { claimsFor } from "../objects/claims.ts";
import { metadataFor } from "../objects/metadata.ts";
import { apartBy, podSpecFor } from "../objects/pod.ts";
import { POSTGRES_CONTAINER } from "../pod-state.ts";
import type { View } from "../view.ts";
import { extensionsFor } from "../extensions/pinned.ts";
import { withExtensions } from "../extensions/pod.ts";

export interface Job {
  input: JobInput;
  /** Named like a member if it is to become one. */
  claim: string;
  image: string;
  /** In place of the members', for its toolkit and its major version. */
  pins?: Pins;
  /** The image of a second container, which runs its programs on the job's behalf. */
  formerImage?: string;
}

/** All of a job that shapes its pod. */
type JobProgram = Omit<Job, "claim" | "input"> & { input: { pod: string; version?: number } };

const SCRATCH = { [labels.component]: "scratch" };
const UPGRADING = { [labels.upgrade]: "true" };

export function jobClaims(view: View, name: string): Claim[] {
  if (isMemberName(view.name, name)) {
    return claimsFor(view, name).map(({ metadata, spec }) => ({
      metadata: { ...metadata, labels: { ...metadata.labels, ...SCRATCH } },
      spec,
    }));
  }
  const { volumes } = view.group;
  if (view.spec.backups?.snapshots) {
    return claimsFor(view, name).map(({ metadata, spec }) => ({
      metadata: metadataFor(view, metadata.name, { labels: SCRATCH, annotations: linksFor(name, volumes) }),
      spec,
    }));
  }
  // Data that is only looked at gets one volume for all, unless it may come from a snapshot.
  const [data] = volumes;
  const bytes = volumes.reduce((sum, wanted) => sum + newVolumeBytes(view.members, wanted), 0);
  return [newClaim(metadataFor(view, name, { labels: SCRATCH }), data, formatQuantity(bytes))];
}

/** A member's pod without its sidecars and its probes, and free to share a node with one. */
export function jobPod(view: View, job: JobProgram, instance: Instance): Pod {
  const pins = job.pins ?? view.pins;
  const asMember = podSpecFor({ ...view, pins }, instance);
  // An upgrade has the old version's extensions as a member does, and the new version's beside them.
  const version = job.formerImage ? (job.input.version ?? pins.version) : pins.version;
  const extensions = version === pins.version ? [] : extensionsFor(view.spec, version);
  const { containers, affinity, ...spec } = withExtensions(asMember, { image: job.image, version, extensions });
  const {
    ports,
    readinessProbe,
    livenessProbe,
    startupProbe,
    lifecycle,
    args,
    env = [],
    ...base
  } = containers.find(({ name }) => name === POSTGRES_CONTAINER) ?? { name: POSTGRES_CONTAINER };
  const main = {
    ...base,
    image: job.image,
    command: jobCommand.main,
    env: [...env, { name: JOB_VARIABLE, value: job.input.pod }],
  };
  const former = job.formerImage
    ? [{ ...main, name: "former", image: job.formerImage, command: jobCommand.former }]
    : [];
  return {
    metadata: metadataFor(view, job.input.pod, {
      labels: { [labels.component]: "job", ...(job.formerImage && UPGRADING) },
      extra: view.spec.podTemplate?.metadata,
    }),
    spec: {
      ...spec,
      affinity: {
        ...affinity,
        podAntiAffinity: job.formerImage ? apartFromJobs(view) : undefined,
        nodeAffinity: shunning(view, affinity?.nodeAffinity),
      },
      terminationGracePeriodSeconds: 2,
      containers: [main, ...former],
    },
  };
}

/** The volumes of an upgrade's jobs become members', and are made where the jobs run. */
function apartFromJobs({ name, spec }: View): V1PodAntiAffinity {
  return apartBy(spec, { matchLabels: { [labels.cluster]: name, ...UPGRADING } });
}

/** Kubernetes takes most of a minute to notice that a node is dead. A member that has fallen silent tells sooner. */
function shunning({ members }: View, given: V1NodeAffinity | undefined): V1NodeAffinity | undefined {
  const doubtful = members.flatMap(({ healthy, pod }) => (healthy ? [] : (pod?.spec?.nodeName ?? [])));
  if (doubtful.length === 0) return given;
  const matchFields = doubtful.map((name) => ({ key: "metadata.name", operator: "NotIn", values: [name] }));
  const preferred = given?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  return {
    ...given,
    preferredDuringSchedulingIgnoredDuringExecution: [...preferred, { weight: 100, preference: { matchFields } }],
  };
}
