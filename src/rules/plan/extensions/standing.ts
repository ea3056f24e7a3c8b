// Where each extension stands between the spec and the pins. An image is pinned once it has passed a trial on the
// cluster's PostgreSQL image, and is let go only once the primary has said that nothing uses it.
import type { ExtensionsQuestion, ExtensionUse } from "../../../wire/extensions.ts";
import { stall, type Stall } from "../finding.ts";
import { hash } from "../hash.ts";
import { checkProtocol } from "../protocol.ts";
import { stampedIntent } from "../rollout/intent.ts";
import { named } from "../snapshot.ts";
import type { View } from "../view.ts";
import { extensionsFor, isSame, type AskedExtension, type PinnedExtension } from "./pinned.ts";
import { cannotPull } from "./pod.ts";
import { trialOf, verdictOf, type Trial } from "./trial.ts";

/** The first whose toolkit knows extensions. */
export const EXTENSIONS_PROTOCOL = 4;

export interface Standing {
  name: string;
  asked?: AskedExtension;
  /** What the pins are to have for now. */
  next?: PinnedExtension;
  /** What it waits for: the primary's answer, or the end of its trial. */
  awaits?: "answer" | "trial";
  /** The one whose pod is to exist. */
  trial?: Trial;
  refusal?: Stall;
}

/** The spec's images are for the spec's version, so those of data that awaits an upgrade stay. */
function askedOf({ spec, pins }: Pick<View, "spec" | "pins">): AskedExtension[] {
  return (spec.postgres.version === pins.version ? extensionsFor(spec, pins.version) : pins.extensions) ?? [];
}

/** No longer pinned, but the primary has the files until its pod is replaced, and a database may begin to use them. */
function leavingOf(view: View): AskedExtension[] {
  const { primary, pins, state } = view;
  const names = [...askedOf(view), ...(pins.extensions ?? [])].map(({ name }) => name);
  const has = state.succession ? undefined : stampedIntent(primary?.pod)?.extensions;
  return has?.filter(({ name }) => !names.includes(name)) ?? [];
}

export function extensionsQuestionOf(view: View): ExtensionsQuestion | undefined {
  const [asked, pinned] = [askedOf(view), view.pins.extensions ?? []];
  const stays = (entry: PinnedExtension): boolean =>
    asked.some(({ name, image }) => name === entry.name && image === entry.image);
  if (pinned.every(stays) && leavingOf(view).length === 0) return undefined;
  const staying = pinned.filter(stays).map(({ name }) => name);
  return { id: hash([view.cluster.metadata.generation, staying]), staying };
}

/** Undefined until the primary has answered. */
function usesOf(view: View, name: string): ExtensionUse[] | undefined {
  const answer = view.primary?.report?.extensions;
  if (answer && answer.id === extensionsQuestionOf(view)?.id) return answer.uses.filter(({ entry }) => entry === name);
  // This very image may have left its registry. Then no member can start to answer, and the change is the cure.
  const { members, pins } = view;
  const isInTheWay = members.some(({ pod }) => {
    const at = stampedIntent(pod)?.extensions?.findIndex((entry) => entry.name === name) ?? -1;
    return cannotPull(pod, pins.version, at);
  });
  return isInTheWay && !members.some(({ healthy }) => healthy) ? [] : undefined;
}

/** In the order of the spec, and then those that have left it. */
export function standingsOf(view: View): Standing[] {
  const backInUse = leavingOf(view).filter(({ name }) => usesOf(view, name)?.some(({ isPresumed }) => !isPresumed));
  const [asked, pinned] = [askedOf(view), [...(view.pins.extensions ?? []), ...backInUse]];
  const names = new Set([...asked, ...pinned].map(({ name }) => name));
  return [...names].map((name) => {
    const [wanted, present] = [asked, pinned].map((list) => list.find((entry) => entry.name === name));
    return { name, asked: wanted, ...standingOf(view, wanted, present) };
  });
}

function standingOf(view: View, asked?: AskedExtension, present?: PinnedExtension): Omit<Standing, "name"> {
  if (!present || present.image === asked?.image) {
    const candidate = isSame(asked, present) ? present : asked && { ...asked, digest: present?.digest };
    return candidate ? afterTrial(view, candidate, [], present) : {};
  }
  const uses = usesOf(view, present.name);
  if (!uses) return { next: present, awaits: "answer" };
  if (asked) return afterTrial(view, asked, uses.map(({ file }) => file).sort(), present);
  const use = uses.find(({ isPresumed }) => !isPresumed) ?? uses[0];
  return use ? { refusal: keptFor(use), ...afterTrial(view, present, [], present) } : {};
}

function keptFor({ entry, file, by, isPresumed }: ExtensionUse): Stall {
  const what = file.endsWith(".control") ? `extension ${file.replace(/\.control$/, "")}` : file;
  const [why, remedy] = isPresumed
    ? [
        "allows no connections, and may use it",
        "run ALTER DATABASE ... ALLOW_CONNECTIONS true, so that it can be searched",
      ]
    : [`uses its ${what}`, "end that use, as with DROP EXTENSION"];
  return stall(
    "ExtensionInUse",
    `${entry} was removed from postgres.extensions, but is kept because ${by} ${why}`,
    `put the entry back, or ${remedy}`,
  );
}

function afterTrial(
  view: View,
  candidate: PinnedExtension,
  needs: string[],
  present: PinnedExtension | undefined,
): Omit<Standing, "name"> {
  const { name, image, fits } = candidate;
  if (fits === view.pins.image) return { next: candidate };
  const refused = (reason: string, cause: string, remedy: string): Pick<Standing, "next" | "refusal"> => ({
    next: present,
    refusal: stall(reason, `extension ${name}: ${cause}`, remedy),
  });
  const tooOld = present ? undefined : checkProtocol(EXTENSIONS_PROTOCOL, view, `for extension ${name}`);
  if (tooOld) return { refusal: tooOld };

  const trial = trialOf(view, candidate, needs);
  const verdict = verdictOf(view, trial, named(view.objects.pods, trial.pod));
  switch (verdict?.kind) {
    case "passed":
      return { next: verdict.extension, trial };
    case "missing": {
      const remedy = `correct its name, push it, or give podTemplate its imagePullSecrets; see \`kubectl describe pod ${trial.pod}\``;
      return { trial, ...refused("ExtensionImageMissing", `the image ${image} cannot be pulled`, remedy) };
    }
    case "misfit": {
      const remedy = /^it lacks/.test(verdict.why)
        ? "keep the present image, and add the new one above it under another name until ALTER EXTENSION ... UPDATE has run"
        : `name an image that was built for PostgreSQL ${view.pins.version} on the same release of Linux, or delete pod ${trial.pod} to try again`;
      return {
        trial,
        ...refused("ExtensionMisfit", `${image} does not fit ${view.pins.image}: ${verdict.why}`, remedy),
      };
    }
    case "void":
      return { next: present, awaits: "trial" };
    case undefined:
      return { next: present, awaits: "trial", trial };
  }
}
