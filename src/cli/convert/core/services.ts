// How clients reach the cluster.
import { some, type Service, type Strings } from "./draft.ts";
import type { Field } from "./field.ts";

/** A list that is empty admits everyone. */
export const NOBODY = ["127.0.0.1/32"];

export function service(type: NonNullable<Service>["type"], annotations?: Strings, sourceRanges?: string[]): Service {
  return some({
    type: type === "ClusterIP" ? undefined : type,
    annotations,
    loadBalancerSourceRanges: sourceRanges,
  });
}

/** Ranges that are given and cannot be read admit nobody. */
export function rangesIn(field: Field): string[] | undefined {
  return field.filled ? (some(field.texts()) ?? NOBODY) : field.decline("");
}

/** From the fields that a source shares with the spec of a Service. */
export function serviceFrom(spec: Field, annotations?: Strings): Service {
  const own =
    "Howdah sets only a Service's type, source ranges and annotations. Use your load balancer's annotation for this.";
  const nodePort = "Kubernetes chooses the node port. Tell clients the new one.";
  spec.leave({
    ...{ loadBalancerIP: own, externalIPs: own, ipFamilies: own, ports: own },
    ...{ nodePort, nodePorts: nodePort },
    ipFamilyPolicy: [own, "SingleStack"],
    externalTrafficPolicy: [own, "Cluster"],
    internalTrafficPolicy: [own, "Cluster"],
  });
  const type = spec.at("type").choice({ ClusterIP: "ClusterIP", NodePort: "NodePort", LoadBalancer: "LoadBalancer" });
  const [ranges, balancer] = [rangesIn(spec.at("loadBalancerSourceRanges")), spec.at("loadBalancerClass")];
  balancer.decline(
    "Howdah's Services take no class, and the default one may be public. So this is a ClusterIP: choose the load balancer by annotations, and then set the type.",
  );
  return service(balancer.filled ? undefined : type, annotations, ranges);
}
