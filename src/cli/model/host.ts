export const HOST_ADVICE = "Give a name or an address, as in west.example.com, 10.0.0.7:5433 or [fd00::7].";

export function parseHost(text: string): { host: string; port?: number } | undefined {
  const [, bracketed, name, port] = /^(?:\[([\dA-Fa-f:]+)\]|([A-Za-z\d][\w.-]*))(?::(\d{1,5}))?$/.exec(text) ?? [];
  const host = bracketed ?? name;
  if (!host || Number(port ?? 1) < 1 || Number(port ?? 1) > 65_535) return undefined;
  return { host, port: port === undefined ? undefined : Number(port) };
}

/** The Service that `host` names for a pod in the namespace `home`, if it is one of the same Kubernetes. */
export function serviceAt(host: string | undefined, home = ""): { name: string; namespace: string } | undefined {
  const [name, namespace = home, zone = "svc"] = host?.split(".") ?? [];
  return name && zone === "svc" ? { name, namespace } : undefined;
}
