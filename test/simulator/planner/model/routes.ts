// The controller of EndpointSlices. The write Service's selector is taken to name whoever runs as the primary.
import { writeServiceName } from "../../../../src/api/names.ts";
import { endpointSlices, services, type Pod } from "../../../../src/api/resources.ts";
import { sliceOf } from "../../../planner/slices.ts";
import { CLUSTER, type World } from "./world.ts";

export class Routes {
  /** Since when a primary has run that the write Service does not lead to. */
  wrongSince?: number;
  readonly #world: World;
  #selected?: string;
  /** What the slices were last made from. */
  #followed?: { pod?: Pod; serviceChanges: number };

  constructor(world: World) {
    this.#world = world;
  }

  step() {
    const { api, primary, now } = this.#world;
    this.#selected = primary?.name ?? this.#selected;
    if (!this.#world.has("stale routes")) this.#follow();
    const target = api.of(endpointSlices).get(writeServiceName(CLUSTER))?.endpoints[0]?.targetRef?.uid;
    this.wrongSince = primary && target !== primary.pod.metadata.uid ? (this.wrongSince ?? now) : undefined;
  }

  #follow() {
    const { api, pods } = this.#world;
    const slices = api.of(endpointSlices);
    const selected = pods.get(this.#selected ?? "");
    const serviceChanges = api.of(services).changes.length;
    if (this.#followed?.serviceChanges === serviceChanges && this.#followed.pod === selected) return;
    this.#followed = { pod: selected, serviceChanges };

    for (const { metadata } of slices.list()) if (!api.of(services).get(metadata.name)) slices.remove(metadata.name);
    for (const service of api.of(services).list()) {
      const { name } = service.metadata;
      const wanted = sliceOf(service, selected && name === writeServiceName(CLUSTER) ? [selected] : []);
      const texts = [wanted, slices.get(name)].map((each) => JSON.stringify([each?.metadata.labels, each?.endpoints]));
      if (!slices.get(name)) slices.create(wanted);
      else if (texts[0] !== texts[1]) slices.replace(wanted);
    }
  }
}
