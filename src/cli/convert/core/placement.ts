// Rules that select pods by label. Left with the old operator's labels they would match nothing, and say nothing.
import { isDeepStrictEqual } from "node:util";
import { labels } from "../../../api/names.ts";
import { some, type ClusterDraft, type PodSpec, type Strings } from "./draft.ts";
import { isRecord, type Field } from "./field.ts";
import { copyAt, listed, podFields } from "./pod-spec.ts";
import type { Context, PodLabels } from "./source.ts";

type Component = NonNullable<PodLabels["component"]>;
type Affinity = NonNullable<PodSpec["affinity"]>;
type Term = NonNullable<
  NonNullable<Affinity["podAntiAffinity"]>["requiredDuringSchedulingIgnoredDuringExecution"]
>[number];
type Selector = NonNullable<Term["labelSelector"]>;
type Expression = NonNullable<Selector["matchExpressions"]>[number];

const REWRITTEN = "It selects pods by the old operator's labels, and now by Howdah's.";

/** Scheduling fields of a PodSpec, for pods of one component. */
export function scheduling(
  context: Context,
  component: Component,
  fields: Partial<Record<keyof PodSpec, Field>>,
): PodSpec {
  const entries = Object.entries(podFields(fields)).map(([name, value]) => [
    name,
    withNewLabels(value, fields[name as keyof PodSpec] as Field, context, component),
  ]);
  return Object.fromEntries(entries) as PodSpec;
}

/** The same fields, where the source keeps them side by side under Kubernetes' own names. */
export function schedulingAt(context: Context, component: Component, parent: Field): PodSpec {
  const names = ["affinity", "nodeSelector", "priorityClassName", "tolerations", "topologySpreadConstraints"];
  return scheduling(context, component, Object.fromEntries(names.map((name) => [name, parent.at(name)])));
}

/** One part of the members' affinity, where the source keeps the parts apart. */
export function affinityPart<K extends keyof Affinity>(name: K, field: Field, context: Context): Affinity[K] {
  if (!field.filled) return field.decline("");
  return withNewLabels(copyAt<Affinity[K]>(`affinity.${name}`, field), field, context, "postgres");
}

/** Rewrites every `labelSelector` in a value that was copied from `field`. */
function withNewLabels<T>(value: T, field: Field, context: Context, component: Component): T {
  const visit = (part: unknown): unknown => {
    if (Array.isArray(part)) return part.map(visit);
    if (!isRecord(part)) return part;
    const entries = Object.entries(part).map(([key, item]) => {
      if (key === "labelSelector" && isRecord(item)) return [key, newSelector(item, field, context, component)];
      if (!/^(mis)?matchLabelKeys$/.test(key) || !Array.isArray(item)) return [key, visit(item)];
      return [key, item.map((name: string) => newKey(name, context))];
    });
    return Object.fromEntries(entries);
  };
  return visit(value) as T;
}

function newKey(key: string, context: Context): string {
  return context.source.podLabel(key, context.object.name, context)?.cluster ? labels.cluster : key;
}

function newSelector(selector: Selector, field: Field, context: Context, component: Component): Selector {
  const translate = (key: string, value: string): Strings | undefined => {
    const said = context.source.podLabel(key, value, context);
    if (!said && context.source.ownKeys.test(key)) {
      field.remark("unsupported", `No pod of Howdah's has the label ${key}. Rewrite the rule with ${labels.cluster}.`);
    }
    if (!said) return undefined;
    field.remark("changed", REWRITTEN);
    const isOther = said.cluster !== undefined && said.cluster !== context.object.name && value !== "";
    if (isOther) field.remark("check", `It selects the pods of ${said.cluster}, which match once that is a PgCluster.`);
    const cluster = said.cluster === context.object.name ? context.name : said.cluster;
    return some({ [labels.cluster]: cluster, [labels.component]: said.component, [labels.role]: said.role } as Strings);
  };

  const matchLabels: Strings = {};
  const matchExpressions: Expression[] = [];
  for (const [key, value] of Object.entries(isRecord(selector.matchLabels) ? selector.matchLabels : {})) {
    Object.assign(matchLabels, translate(key, value) ?? { [key]: value });
  }
  for (const expression of listed(selector.matchExpressions)) {
    // A variable may stand in its place.
    if (expression.key === undefined) {
      matchExpressions.push(expression);
      continue;
    }
    const values = listed(expression.values);
    const said = (values.length > 0 ? values : [""]).map((value) => translate(expression.key, value));
    // The last label says the most: a role rather than a component.
    const key = Object.keys(said[0] ?? {}).at(-1);
    const newValues = [...new Set(said.flatMap((each) => each?.[key ?? ""] ?? []))];
    if (!key) matchExpressions.push(expression);
    else if (expression.operator === "In" && values.length === 1) Object.assign(matchLabels, said[0]);
    else matchExpressions.push({ key, operator: expression.operator, ...(values.length > 0 && { values: newValues }) });
  }
  // The cluster's label is on its poolers and repositories too, which a rule about members does not mean.
  if (matchLabels[labels.cluster] === context.name && matchExpressions.every(({ key }) => key !== labels.component)) {
    matchLabels[labels.component] ??= component;
  }
  return {
    ...selector,
    ...(isRecord(selector.matchLabels) || some(matchLabels) ? { matchLabels: some(matchLabels) } : {}),
    ...(Array.isArray(selector.matchExpressions) && { matchExpressions: some(matchExpressions) }),
  };
}

/** Takes a rule that keeps the members apart out of the PodSpec, and says it as `placement`. */
export function liftPlacement(
  pod: PodSpec,
  { name }: Context,
): { placement?: ClusterDraft["placement"]; pod: PodSpec } {
  const members = { [labels.cluster]: name, [labels.component]: "postgres" };
  const isOwn = ({ labelSelector, topologyKey: _, ...rest }: Term): boolean =>
    !some(rest) && !labelSelector?.matchExpressions && isDeepStrictEqual(labelSelector?.matchLabels, members);

  const {
    requiredDuringSchedulingIgnoredDuringExecution: required,
    preferredDuringSchedulingIgnoredDuringExecution: preferred,
  } = pod.affinity?.podAntiAffinity ?? {};
  const strict = listed(required).find(isOwn);
  const term =
    strict ??
    listed(preferred).find(({ podAffinityTerm }) => podAffinityTerm && isOwn(podAffinityTerm))?.podAffinityTerm;
  if (!term) return { pod };

  const without = <T>(list: T[] | undefined, termOf: (item: T) => Term): T[] | undefined =>
    Array.isArray(list) ? some(list.filter((item) => termOf(item) !== term)) : list;
  const podAntiAffinity = some({
    requiredDuringSchedulingIgnoredDuringExecution: without(required, (item) => item),
    preferredDuringSchedulingIgnoredDuringExecution: without(preferred, (item) => item.podAffinityTerm),
  });
  return {
    placement: { antiAffinity: strict ? "Required" : "Preferred", topologyKey: term.topologyKey },
    pod: { ...pod, affinity: some({ ...pod.affinity, podAntiAffinity }) },
  };
}

/** The pods that a label for a member's role selects. */
export function byRole(role: string): PodLabels | undefined {
  if (role === "primary" || role === "master") return { component: "postgres", role: "primary" };
  if (role === "replica") return { component: "postgres", role: "standby" };
  return role === "" ? { role: "primary" } : undefined;
}
