// What a standby cluster needs. Its members are alike, and no commit waits for any.
import { parseDuration } from "../../../api/duration.ts";
import type { StandbyClusterStatus } from "../../../api/follow.ts";
import { labels, writeServiceName } from "../../../api/names.ts";
import { act, DAY, MINUTE, readTheLog, stall, THEN_STALLED, waitFor, type Act, type Finding } from "../finding.ts";
import { silentSince } from "../lifecycle/instance.ts";
import { discard, repairInstances } from "../lifecycle/reconcile.ts";
import { refusedImage } from "../members/collations.ts";
import { refusesItsImage, type Member } from "../members/members.ts";
import { isEnding, isPostgresReady, podTrouble } from "../pod-state.ts";
import { memberPolicy, reconcileMembers } from "../members/policy.ts";
import { awaitConfiguration, pendingUpdates, permission, replacement } from "../rollout/rollout.ts";
import { named } from "../snapshot.ts";
import { inSlot } from "../rollout/slot.ts";
import type { View } from "../view.ts";
import { promotionFindings } from "./findings.ts";
import { checkSourceTls, sourceAddress, sourceOf } from "./input.ts";
import { beginPromotion, promote } from "./promotion.ts";

export function planStandbyCluster(view: View): (Finding | undefined)[] {
  const { members, state } = view;
  const promotion = state.promotion ? promote(view, state.promotion) : beginPromotion(view);
  if (state.promotion || promotion?.kind === "act") return [...repairInstances(memberPolicy(view), members), promotion];

  const source = sourceOf(view);
  const changes = reconcileMembers(view);
  return [
    promotion,
    source && ("kind" in source ? source : checkSourceTls(view, source)),
    ...changes,
    moveRoute(view),
    ...members.map((member) => awaitMember(view, member)),
    awaitConfiguration(view),
    changes.length === 0 ? (dropOne(view) ?? updateOne(view)) : undefined,
  ];
}

const answers = ({ pod, report }: Member): boolean => report !== undefined && isPostgresReady(pod) && !isEnding(pod);

/** Readers of the write Service are served meanwhile. */
function moveRoute(view: View): Act | undefined {
  const service = named(view.objects.services, writeServiceName(view.name));
  const serving = view.members.filter(answers);
  if (!service || !serving[0] || serving.some(({ name }) => name === service.spec?.selector?.[labels.member]))
    return undefined;
  const patch = { spec: { selector: { [labels.member]: serving[0].name } } };
  const writes = [{ verb: "patch", kind: "services", target: service.metadata, patch } as const];
  return act("Updated", `Pointing the write Service at ${serving[0].name}`, { quiet: true, writes });
}

const lostAt = ({ spec, members }: View, member: Member): number =>
  silentSince(member, members) + parseDuration(spec.failover.replaceAfter);

function awaitMember(view: View, member: Member): Finding | undefined {
  const { name, report, pod, state } = member;
  if (refusesItsImage(member)) return refusedImage(view, member);
  if (report?.problem) return stall("MemberProblem", `${name}: ${report.problem.cause}`, report.problem.remedy);
  if (member.healthy || member.fenced) return undefined;
  if (member.nodeLost) {
    const terms = {
      key: `lost/${name}`,
      until: lostAt(view, member),
      remedy: `bring node ${pod?.spec?.nodeName} back`,
    };
    return waitFor(`${name}, which cannot be reached`, { ...terms, next: "a new member is built in its place" });
  }
  const [silence, trouble] = [report?.following?.silence, podTrouble(pod)];
  const waiting = (what: string, patienceMs: number, remedy = readTheLog(name)): Finding =>
    waitFor(what, { key: `follower/${name}/${patienceMs}`, patienceMs, next: THEN_STALLED, remedy });
  if (trouble)
    return waiting(`pod ${name} to run: ${trouble}`, MINUTE, `correct or revert the spec; ${readTheLog(name)}`);
  if (silence !== undefined) {
    return waiting(
      `the source to answer: ${silence}`,
      2 * MINUTE,
      `bring it back, or if it is gone for good, run \`howdah promote ${view.name} --force\``,
    );
  }
  if (state === "Cloning" || state === "CatchingUp") return waiting(`${name}, which is ${state}`, DAY);
  return waiting(`${name} to stream from the source`, 10 * MINUTE);
}

/** A copy is given up only while another streams. */
function dropOne(view: View): Act | undefined {
  const { members, spec, now } = view;
  const lost = members.find((member) => member.nodeLost && now >= lostAt(view, member));
  const surplus =
    members.length > spec.instances ? (members.findLast(({ healthy }) => !healthy) ?? members.at(-1)) : undefined;
  const going = lost ?? surplus;
  if (!going || !members.some((other) => other !== going && other.healthy)) return undefined;
  const why = lost ? "lost" : "not asked for";
  return discard(going, "RemovedMember", `Deleting the pod and the volume of ${going.name}, which is ${why}`);
}

function updateOne(view: View): Finding | undefined {
  const [next] = pendingUpdates(view);
  if (!next) return undefined;
  const allowed = permission(view);
  if (allowed.kind !== "granted") return allowed;
  // One that serves nobody is not missed, and may need the change in order to serve.
  if (answers(next.member) && !view.members.every(answers)) return undefined;
  const replace = replacement(view, next);
  return answers(next.member) ? inSlot(view, replace) : replace;
}

export function standbyClusterStatus(view: View): StandbyClusterStatus | undefined {
  const source = sourceAddress(view);
  if (source === undefined || view.state.promotion) return undefined;
  const reports = view.members.flatMap(({ name, report }) =>
    report?.following?.lagSeconds === undefined ? [] : [{ name, ...report.following }],
  );
  const [best] = reports.sort(
    (a, b) => Number(b.complete) - Number(a.complete) || (a.lagSeconds ?? 0) - (b.lagSeconds ?? 0),
  );
  const { name: member, lagBytes, lagSeconds, complete = false } = best ?? {};
  const findings = promotionFindings(view);
  return { source, member, lagBytes, lagSeconds, complete, findings: findings.length > 0 ? findings : undefined };
}
