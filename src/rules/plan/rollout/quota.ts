import { parseQuantity } from "../../../api/quantity.ts";
import type { Pod } from "../../../api/resources.ts";

const REFUSAL = /exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)/;

/** Whether `refusal` is a quota's, and would not stand once `pod` has gone. The quota counted both it and its successor. */
export function fitsInPlaceOf(pod: Pod, refusal: string): boolean {
  const [requested, used, limited] = (REFUSAL.exec(refusal) ?? []).slice(1).map(amounts);
  if (!requested || !used || !limited) return false;
  return [...requested].every(
    ([name, more]) => (used.get(name) ?? 0) - usage(pod, name) + more <= (limited.get(name) ?? 0) + 1e-6,
  );
}

function amounts(list: string): Map<string, number> {
  const pairs = list.split(",").map((pair) => pair.split("="));
  return new Map(pairs.map(([name = "", amount = "0"]) => [name, parseQuantity(amount)]));
}

/** `name` is as a quota has it: `pods`, `cpu`, `limits.memory`. */
function usage({ spec }: Pod, name: string): number {
  if (name === "pods" || name === "count/pods") return 1;
  const side = name.startsWith("limits.") ? "limits" : "requests";
  const resource = name.replace(/^(limits|requests)\./, "");
  const inits = spec?.initContainers ?? [];
  const amountOf = ({ resources }: (typeof inits)[number]): number => parseQuantity(resources?.[side]?.[resource] ?? 0);
  const running = [...(spec?.containers ?? []), ...inits.filter(({ restartPolicy }) => restartPolicy === "Always")];
  return Math.max(
    running.map(amountOf).reduce((sum, amount) => sum + amount, 0),
    ...inits.map(amountOf),
  );
}
