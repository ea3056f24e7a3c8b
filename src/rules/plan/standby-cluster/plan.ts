// What a cluster with a source waits for, beside all that any cluster does. The agents change the sites by themselves.
import type { FollowReport } from "../../../wire/follow.ts";
import { MINUTE, readTheLog, stall, THEN_STALLED, waitFor, type Finding } from "../finding.ts";
import { isProgressing } from "../members/members.ts";
import type { View } from "../view.ts";
import { agentsWithoutToken, isStandbyCluster, sourceAddress, sourceOf } from "./input.ts";
import { awaitRepository, repositoryOf } from "./repository.ts";
import { toolkitCommand } from "../protocol.ts";

/** What the leader says of the source, or the member that is to make the first copy. */
export function followReportOf({ primary, members, firstMember }: View): FollowReport | undefined {
  return (primary ?? members.find(({ name }) => name === firstMember))?.report?.following;
}

export function awaitSource(view: View): Finding | undefined {
  const source = sourceOf(view);
  if (source && "kind" in source) return source;
  const repository = repositoryOf(view);
  if (repository && "kind" in repository) return repository;
  const unread = view.spec.follow && awaitRepository(view, followReportOf(view));
  if (isStandbyCluster(view)) return unread?.kind === "stall" ? unread : (awaitStream(view) ?? unread);
  return view.spec.follow && (unread ?? awaitOtherSite(view));
}

function awaitStream(view: View): Finding | undefined {
  const { name, primary, spec } = view;
  const report = followReportOf(view);
  const waiting = (what: string, minutes: number, remedy: string): Finding =>
    waitFor(what, { key: `source/${minutes}`, patienceMs: minutes * MINUTE, next: THEN_STALLED, remedy });
  // The agent says what a promotion waits for, but only once that has lasted a moment.
  if (!spec.follow)
    return primary?.report?.waiting ? undefined : waiting("the promotion", 60, readTheLog(primary?.name ?? name));
  if (spec.follow.host === undefined) return undefined;
  if (report?.silence !== undefined) {
    const remedy = `bring it back, or if it is gone for good, run \`howdah promote ${name} --force\``;
    const meanwhile = report.archive?.end && !report.archive.error ? ", while WAL comes from its repository" : "";
    return waiting(`the source to answer${meanwhile}: ${report.silence}`, 2, remedy);
  }
  if (!primary || report?.streaming || isProgressing(primary) || primary.fenced) return undefined;
  return waiting(`${primary.name} to stream from the source`, 10, readTheLog(primary.name));
}

/** It takes writes, and has been given `follow`. */
function awaitOtherSite(view: View): Finding | undefined {
  const { name, record } = view;
  const [source, report, old] = [sourceAddress(view), followReportOf(view), agentsWithoutToken(view)];
  const refusal = (why: string, remedy: string): Finding =>
    stall("CannotFollow", `spec.follow is set, but ${why}, so the cluster keeps taking writes`, remedy);
  if (old.length > 0) {
    const remedy = `run ${toolkitCommand(name)}, or remove spec.follow`;
    return refusal(`the agents of ${old.join(", ")} are too old for a switchover between sites`, remedy);
  }
  if (record?.site?.seized) return refusal("the cluster has been promoted", "remove spec.follow");
  if (report?.source === "stranger")
    return refusal(`${source} is another database system`, "correct or remove spec.follow");
  if (view.spec.follow?.host === undefined) {
    const remedy = "to change sites with no loss, give both a follow.host; or remove spec.follow";
    const what = `${source} to show that another cluster was promoted in this one's place`;
    return waitFor(what, { key: "source", patienceMs: 2 * MINUTE, next: THEN_STALLED, remedy });
  }
  const terms = { next: THEN_STALLED, remedy: `remove spec.follow from the cluster at ${source}, or from this one` };
  if (report?.source === "standby")
    return waitFor(`${source} to ask to take over`, { ...terms, key: "other-site", patienceMs: 60 * MINUTE });

  const what =
    report?.source === "writer"
      ? `${source}, which takes writes too, to show that it was promoted in this cluster's place`
      : `${source} to answer, before this cluster becomes its standby${report?.silence ? `: ${report.silence}` : ""}`;
  return waitFor(what, { ...terms, key: "source", patienceMs: MINUTE, remedy: "correct or remove spec.follow" });
}
