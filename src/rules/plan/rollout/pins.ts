// The images that a cluster runs. They are fixed when it is created, so that a newer operator restarts nothing.
import { postgresImageOf } from "../../../api/postgres-image.ts";
import { stall, type Stall } from "../finding.ts";
import { withDigests } from "./digests.ts";
import { stampedIntent } from "./intent.ts";
import { followsAlone, type Member } from "../members/members.ts";
import type { OperatorState, Pins } from "../operator-state.ts";
import type { Snapshot } from "../snapshot.ts";
import { extensionsFor } from "../extensions/pinned.ts";

type Pinned = Snapshot & { state: OperatorState; pins: Pins };

/** What this operator would give to data of that version. Whoever makes that data tries the extensions with it. */
export const freshPins = (snapshot: Snapshot, version: number): Pins => ({
  ...pinsWithoutExtensions(snapshot, version),
  extensions: extensionsFor(snapshot.cluster.spec, version),
});

/** A new cluster's extensions are pinned once they have passed their trials. */
function pinsWithoutExtensions({ installation, cluster }: Snapshot, version: number): Pins {
  const defaultImage = postgresImageOf(installation.postgresImage, version);
  const image = cluster.spec.postgres.image ?? defaultImage;
  return { toolkit: installation.toolkitImage, version, defaultImage, image };
}

/** What data of another major version is to run on, unless the spec's own image leaves that open. */
export function pinsForVersion(view: Pinned, version: number): Pins | undefined {
  const { state, pins } = view;
  const { spec } = view.cluster;
  const isKnown = version === spec.postgres.version || spec.postgres.image === undefined;
  const former = version === spec.postgres.version ? undefined : state.formerPins?.[version];
  const found = former ?? (isKnown ? freshPins(view, version) : undefined);
  return found && { ...found, toolkit: pins.toolkit };
}

export function pinsOf(
  snapshot: Snapshot,
  state: OperatorState,
  cluster: { members: Member[]; bootstrapped: boolean },
): Pins {
  const { version, image } = snapshot.cluster.spec.postgres;
  const { members, bootstrapped } = cluster;
  const known = state.pins ?? recoveredPins(snapshot, members);
  const isMigrating = members.some(followsAlone);
  const pins = isMigrating ? { ...known, toolkit: snapshot.installation.toolkitImage } : known;
  const primary = members.find(({ isPrimary }) => isPrimary);
  const made = primary?.lastReport?.postgresVersion;
  // The spec's version changed while the first member was making its data.
  if (made !== undefined && made !== pins.version && made !== version) {
    const fresh = pinsWithoutExtensions(snapshot, made);
    const own = image && (stampedIntent(primary?.pod)?.image ?? image);
    return { ...fresh, image: own ?? fresh.defaultImage, toolkit: pins.toolkit };
  }
  if (pins.version === version) return withDigests({ ...pins, image: image ?? pins.defaultImage }, members);

  // The spec's version is taken if there is no data yet, or if the data turns out to be of that version.
  const hasData = bootstrapped || (isMigrating && dataVersion(members) !== undefined);
  const suitsData = !hasData || dataVersion(members) === version;
  return suitsData ? { ...pinsWithoutExtensions(snapshot, version), toolkit: pins.toolkit } : pins;
}

function recoveredPins(snapshot: Snapshot, members: Member[]): Pins {
  const pod = (members.find(({ isPrimary, pod }) => isPrimary && pod) ?? members.find(({ pod }) => pod))?.pod;
  const intent = stampedIntent(pod);
  const fresh = pinsWithoutExtensions(snapshot, dataVersion(members) ?? snapshot.cluster.spec.postgres.version);
  // An image in the spec is of the spec's version, which the data need not be.
  if (!intent) return { ...fresh, image: fresh.defaultImage };
  const defaultImage = snapshot.cluster.spec.postgres.image ? fresh.defaultImage : intent.image;
  return {
    version: fresh.version,
    toolkit: intent.toolkit,
    image: intent.image,
    defaultImage,
    extensions: intent.extensions,
  };
}

export function dataVersion(members: Member[]): number | undefined {
  const primaryFirst = members.toSorted((a, b) => Number(b.isPrimary) - Number(a.isPrimary));
  return primaryFirst.map(({ lastReport }) => lastReport?.postgresVersion).find((version) => version !== undefined);
}

export function checkVersion(view: Pinned): Stall | undefined {
  const { cluster, pins, state } = view;
  const { name } = cluster.metadata;
  const { version } = cluster.spec.postgres;
  if (version === pins.version) return undefined;
  const cause = `postgres.version is ${version}, but the data is of version ${pins.version}, so ${pins.image} keeps running`;
  const revert = `set postgres.version back to ${pins.version}, with an image of that version`;
  if (version > pins.version) {
    const remedy = `create a PgOperation with majorUpgrade, as \`howdah upgrade ${name} --to ${version}\` does, or ${revert}`;
    return stall("MajorUpgradeAwaited", `${cause} until a majorUpgrade`, remedy);
  }
  const back =
    (state.upgrade ?? state.online?.other)?.pins?.version === version ? ", or go back with rollbackUpgrade" : "";
  return stall("VersionMismatch", `${cause}. PostgreSQL cannot open the data of a newer version`, `${revert}${back}`);
}
