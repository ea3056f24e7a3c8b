// What the spec asks of a pod. A pod is out of date only if this differs from what was stamped on it, so nothing
// that a webhook adds or rewrites is ever taken for drift.
import * as z from "zod/mini";
import type { ClusterSpec } from "../../../api/cluster.ts";
import { annotations } from "../../../api/names.ts";
import { parseQuantity, type Quantity } from "../../../api/quantity.ts";
import type { Pod } from "../../../api/resources.ts";
import { hash } from "../hash.ts";
import { memoizeLast } from "../memoize.ts";
import { rolloutRun, type OperatorState, type Pins } from "../operator-state.ts";
import { readerOf } from "../readers.ts";
import type { Snapshot } from "../snapshot.ts";
import { asAsked, askedExtension, extensionChanges } from "../extensions/pinned.ts";

const podIntent = z.object({
  image: z.string(),
  toolkit: z.string(),
  resources: z.string(),
  placement: z.string(),
  podTemplate: z.string(),
  account: z.optional(z.string()),
  extensions: z.optional(z.array(askedExtension)),
});
export type PodIntent = z.infer<typeof podIntent>;

interface Asked {
  spec: ClusterSpec;
  pins: Pins;
}

/** Hashes the spec and not the pod built from it, so that a newer operator that builds pods otherwise restarts none. */
const hashesOf = memoizeLast(({ resources, placement, podTemplate }: ClusterSpec) => ({
  resources: hash([amounts(resources?.requests), amounts(resources?.limits)]),
  placement: hash([placement.antiAffinity, placement.topologyKey]),
  podTemplate: hash(podTemplate?.spec ?? {}),
}));

export function intentOf({ spec, pins }: Asked): PodIntent {
  return {
    image: pins.image,
    toolkit: pins.toolkit,
    ...hashesOf(spec),
    ...(spec.serviceAccount?.name && { account: spec.serviceAccount.name }),
    ...(pins.extensions?.length && { extensions: pins.extensions.map(asAsked) }),
  };
}

/** `1Gi` and `1024Mi` are the same request. */
export function amounts(list: Record<string, Quantity> = {}): Record<string, number> {
  return Object.fromEntries(Object.entries(list).map(([name, quantity]) => [name, parseQuantity(quantity)]));
}

const readIntent = readerOf(podIntent);

export function stampedIntent(pod: Pod | undefined): PodIntent | undefined {
  return readIntent(pod?.metadata.annotations?.[annotations.intent]);
}

/** The changes that the pod lacks. One that has lost its stamp lacks them all. */
export function podChanges(asked: Asked, pod: Pod | undefined): string[] {
  if (!pod) return [];
  const wanted = intentOf(asked);
  const stamped = stampedIntent(pod);
  if (!stamped) return [`the annotation ${annotations.intent}`];
  const names: Record<Exclude<keyof PodIntent, "extensions">, string> = {
    image: `image ${wanted.image}`,
    toolkit: `toolkit ${wanted.toolkit}`,
    resources: "new resources",
    placement: "new placement",
    podTemplate: "a new podTemplate",
    account: "another service account",
  };
  const aspects = Object.keys(names) as (keyof typeof names)[];
  return [
    ...aspects.filter((aspect) => stamped[aspect] !== wanted[aspect]).map((aspect) => names[aspect]),
    ...extensionChanges(stamped.extensions, wanted.extensions),
  ];
}

/** Names one attempt at one goal. A new generation is a new attempt, even at an earlier goal. */
export function goalOf(
  view: Asked & Pick<Snapshot, "cluster"> & { state: OperatorState },
  ...parts: unknown[]
): string {
  const { uid, generation } = view.cluster.metadata;
  return hash([uid, generation, intentOf(view), rolloutRun(view.state)?.uid, parts]);
}
