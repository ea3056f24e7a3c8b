// Where the members are, and whether the loss of the primary's node or zone would take every copy of a commit.
import { domainToSurvive, isOutside, reachesOutside, type FailureDomain, type Layout } from "../../ha/places.ts";
import { couldElect } from "../../ha/suspicion.ts";
import type { Place, Places } from "../../../wire/input.ts";
import { listed } from "../finding.ts";
import type { Verdict } from "../status/conditions.ts";
import { standbysOf, type View } from "../view.ts";
import type { Member } from "./members.ts";
import { toolkitCommand } from "../protocol.ts";

export const ZONE_LABEL = "topology.kubernetes.io/zone";

/** A member that has no pod, or whose node has been deleted, counts where it last was. */
export function placeOf({ pod, node, notes }: Member): Place | undefined {
  const name = pod?.spec?.nodeName;
  if (name === undefined || (!node && name === notes.place?.node)) return notes.place;
  return { node: name, zone: node?.metadata.labels?.[ZONE_LABEL] || undefined };
}

export function placesOf({ members }: Pick<View, "members">): Places {
  return Object.fromEntries(members.flatMap(({ name, notes }) => (notes.place ? [[name, notes.place]] : [])));
}

export const layoutOf = (view: View): Layout => ({ primary: view.primary?.name ?? "", places: placesOf(view) });

/** A member that is still being built in another zone takes no protection away from the cluster. */
function domainOf(view: View): FailureDomain {
  const joined = standbysOf(view).filter(({ notes }) => notes.joined);
  return domainToSurvive(
    layoutOf(view),
    joined.map(({ name }) => name),
  );
}

/** It goes by the record, so it holds for agents that know no places too. */
function survives(view: View, domain: FailureDomain): boolean {
  const { record, serving } = view;
  const layout = layoutOf(view);
  if (!record || !serving || serving.survivesItsPlace === false) return false;
  const survivors = serving.streaming.filter((member) => isOutside(layout, domain, member));
  return reachesOutside(layout, domain, record.sync) && couldElect(record, survivors);
}

const standbysOutside = (view: View, domain: FailureDomain): Member[] =>
  standbysOf(view).filter(({ name }) => isOutside(layoutOf(view), domain, name));

/** Whether the primary has yet to make commits wait for a standby that streams in another place. */
export function awaitsDistantStandby(view: View): boolean {
  const domain = domainOf(view);
  const knowsPlaces = view.serving?.survivesItsPlace !== undefined;
  return knowsPlaces && standbysOutside(view, domain).length > 0 && !survives(view, domain);
}

/** `Protected`, for a cluster that could fail over if the primary alone were lost. */
export function protectionByPlace(view: View): Verdict {
  const domain = domainOf(view);
  const home = view.primary?.notes.place?.[domain];
  const place = home === undefined ? `the primary's ${domain}` : `${domain} ${home}`;
  if (survives(view, domain)) {
    return [true, "StandbysInSync", `A failover now would lose nothing, even if all of ${place} were lost.`];
  }
  const reason = domain === "zone" ? "SharedZone" : "SharedNode";
  return [false, reason, `If ${place} were lost, no standby could take over: ${causeOfExposure(view, domain)}.`];
}

function causeOfExposure(view: View, domain: FailureDomain): string {
  const outside = standbysOutside(view, domain);
  if (outside.length === 0) return "every member runs there. Members spread out once another node has room for one";
  const absent = outside.filter(({ healthy }) => !healthy);
  if (absent.length > 0) return `the standbys elsewhere are too few without ${listed(absent)}`;
  if (view.serving?.survivesItsPlace !== undefined) return `commits do not wait for ${listed(outside)} yet`;
  const remedy = `Run ${toolkitCommand(view.name)}`;
  return `the primary's agent is too old to make commits wait for ${listed(outside)}. ${remedy}`;
}
