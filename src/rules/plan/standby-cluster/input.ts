// What the agents of a standby cluster are told.
import { secretText } from "../../../api/secret-data.ts";
import type { FollowedSource, FollowInput } from "../../../wire/follow.ts";
import { agentsBefore } from "../protocol.ts";
import { presentInput } from "../configuration.ts";
import { stall, type Stall } from "../finding.ts";
import { named } from "../snapshot.ts";
import { declaredIn } from "../sql/declared.ts";
import { followsOnlyOverTls } from "../tls.ts";
import type { View } from "../view.ts";

/** Until it is promoted, which gives it a record, whatever the spec says meanwhile. */
export function isStandbyCluster(view: View): boolean {
  const { firstMember, spec, everyone, state: operatorState } = view;
  if (firstMember === undefined) return false;
  const order = spec.follow ?? operatorState.promotion ?? presentInput(view)?.follow;
  return order !== undefined || everyone.some(({ lastReport }) => lastReport?.following);
}

/** With `follow` gone from the spec, the members keep the source that they had. */
export function sourceAddress(view: View): string | undefined {
  const source = view.spec.follow ?? presentInput(view)?.follow?.source;
  return source && `${source.host}:${source.port}`;
}

export function checkFollow({ spec, record }: View): Stall | undefined {
  if (!spec.follow || !record) return undefined;
  const cause = "spec.follow is set, but the cluster has data of its own, and goes on serving that";
  return stall("CannotFollow", cause, "remove spec.follow; only a new cluster can follow another server");
}

export function sourceOf(view: View): FollowedSource | Stall | undefined {
  const { follow } = view.spec;
  if (!follow || !view.referenced) return undefined;
  const { host, port, secretName } = follow;
  const secret = named(view.referenced.secrets, secretName);
  const [user, password, certificate, key, ca] = ["username", "password", "tls.crt", "tls.key", "ca.crt"].map((name) =>
    secretText(secret, name),
  );
  if ((user && password !== undefined) || (certificate && key)) {
    const login = { user: user?.trim() ?? "", password: password?.replace(/\r?\n$/, ""), certificate, key };
    return { host, port, ...login, ca, requiresTls: followsOnlyOverTls(view) || undefined };
  }
  const cause = `follow.secretName names Secret ${secretName}, which ${secret ? "lacks a way to log in" : "does not exist"}`;
  return stall("MissingReference", cause, "give it username and password, or tls.crt and tls.key");
}

/** Agents that are too old for `requiresTls` insist on TLS only if they are given a certificate. */
export function checkSourceTls(view: View, { requiresTls, ca, certificate }: FollowedSource): Stall | undefined {
  const members = requiresTls && !ca && !certificate ? agentsBefore(2, view) : [];
  if (members.length === 0) return undefined;
  const cause = `the agents of ${members.join(", ")} are too old to insist on TLS towards the source`;
  const remedy = `add the source's ca.crt to Secret ${view.spec.follow?.secretName}, or set follow.allowPlainText`;
  return stall("ToolkitTooOld", cause, remedy);
}

export function followInputOf(view: View): FollowInput | undefined {
  if (!isStandbyCluster(view)) return undefined;
  const { members, state: operatorState } = view;
  const source = sourceOf(view);
  // The others' copies are all that there is, should the source be lost meanwhile.
  const busy = members.some(({ state }) => state === "Cloning" || state === "CatchingUp");
  return {
    source: source && !("kind" in source) ? source : presentInput(view)?.follow?.source,
    promoting: operatorState.promotion !== undefined,
    winner: operatorState.promotion?.winner,
    rebuild: busy ? undefined : members.find(({ report }) => report?.following?.outrun)?.name,
    generated: declaredIn(view.cluster).roles.flatMap(({ name, passwordFrom }) => (passwordFrom ? [] : [name])),
  };
}
