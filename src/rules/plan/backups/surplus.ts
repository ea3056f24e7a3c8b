// Which copy of a volume repository may be deleted: never the last that can restore to some moment.
import type { Period } from "../../../wire/backups.ts";
import { MINUTE, type Act } from "../finding.ts";
import { hasVolume } from "../lifecycle/instance.ts";
import { remove } from "../objects/converge.ts";
import type { OperatorState } from "../operator-state.ts";
import { isReady } from "../pod-state.ts";
import type { View } from "../view.ts";
import { isCurrent, reportOf, reportsOf, type Copy, type Repository } from "./repositories.ts";

/** Two copies take their backups at about the same time, but not at the very same. */
const SLACK_MS = 10 * MINUTE;

/** Only beside enough that are current, of which one can restore to every moment that it can. */
export function dropSurplus(view: View, repository: Repository): Act | undefined {
  const { copies, spec, group } = repository;
  // Windows do not say which copy has the last clean backup.
  if (reportsOf(view, repository).some(({ damage }) => damage)) return undefined;
  const current = copies.filter((copy) => !copy.stranded && isCurrent(reportOf(view, repository, copy)));
  const windowsOf = (copy: Copy): Period[] => reportOf(view, repository, copy)?.windows ?? [];
  const isDispensable = (copy: Copy): boolean => {
    const others = current.filter((other) => other !== copy);
    const windows = others.flatMap(windowsOf);
    if (others.length < group.count) return false;
    // What a lost copy has is not known. A copy with older backups either ran beside the lost copy or was seeded from
    // one that did.
    const soleSince = view.state.soleCopies?.[copy.name] ?? 0;
    if (copy.lost) return !hasVolume(copy) || windows.some(({ from }) => from < soleSince);
    const isCovered = (own: Period): boolean =>
      windows.some(({ from, to }) => from <= own.from + SLACK_MS && to >= own.to - SLACK_MS);
    return current.includes(copy) && windowsOf(copy).every(isCovered);
  };
  const surplus = copies.findLast(isDispensable);
  if (!surplus) return undefined;
  const why = surplus.lost ? "it is lost, and has been replaced" : `repository ${spec.name} has enough without it`;
  return { ...remove("claims", surplus.claim, why), reason: "RemovingCopy", quiet: false };
}

/**
 * Kubernetes' dates would not do: a node is missed late, and a new pod or a node that flaps begins the count anew. A
 * replacement's first backup would then pass for one from before the loss.
 */
export function soleCopies(view: View): OperatorState["soleCopies"] {
  const entries = view.repositories.flatMap((repository) =>
    repository.copies.filter(hasVolume).flatMap((copy): [string, number][] => {
      if (isShared(view, repository, copy)) return [];
      const noticed = view.serving ? view.now : Infinity;
      const since = Math.min(view.state.soleCopies?.[copy.name] ?? noticed, copy.stranded?.since ?? Infinity);
      return since < Infinity ? [[copy.name, since]] : [];
    }),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Whether the copy is seen to have no backup, or another copy to reach back into its oldest window. */
function isShared(view: View, repository: Repository, copy: Copy): boolean {
  const windowsOf = (each: Copy): Period[] | undefined => {
    const report = isReady(each.pod) && !each.stranded ? reportOf(view, repository, each) : undefined;
    return report?.surveyed && !report.error ? report.windows : undefined;
  };
  const own = windowsOf(copy);
  const others = repository.copies.flatMap((other) => (other === copy ? [] : (windowsOf(other) ?? [])));
  const isReached = ({ from, to }: Period): boolean =>
    others.some((other) => other.from <= Math.max(to, from + SLACK_MS));
  return own?.every(isReached) ?? false;
}
