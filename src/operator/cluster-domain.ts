/** The kubelet gives every pod the search domain `svc.<cluster domain>`. */
export function clusterDomainIn(resolvConf: string): string {
  const domains = /^search\s+(.*)$/m.exec(resolvConf)?.[1]?.split(/\s+/) ?? [];
  const services = domains.findLast((domain) => domain.startsWith("svc."));
  return services?.slice("svc.".length).replace(/\.$/, "") ?? "cluster.local";
}
