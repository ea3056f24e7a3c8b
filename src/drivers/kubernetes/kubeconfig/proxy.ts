// Which proxy leads to an API server, by the rules of Go's net/http, which kubectl follows.
// https://pkg.go.dev/golang.org/x/net/http/httpproxy#Config
import type { Agent, AgentOptions } from "node:http";
import { createRequire } from "node:module";
import { BlockList, isIP } from "node:net";
import type * as Tunnels from "hpagent";
import type * as Socks from "socks-proxy-agent";

const NEVER_PROXIED = ["127.0.0.0/8", "::1"];

export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, "");

/** `proxyUrl` is the kubeconfig's, which holds whatever the environment says. */
export function proxyFor(server: URL, proxyUrl: string | undefined, env: NodeJS.ProcessEnv): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, "proxy-url");
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const name = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = variable(name);
  const exempt = [...NEVER_PROXIED, ...variable("NO_PROXY").split(",")];
  if (!proxy || server.hostname === "localhost" || exempt.some((entry) => covers(entry.trim().toLowerCase(), server)))
    return undefined;
  return parseProxy(proxy.includes("://") ? proxy : `http://${proxy}`, name);
}

/** The error leaves the URL out, as it may hold a password. */
function parseProxy(text: string, source: string): URL {
  if (URL.canParse(text) && /^(https?|socks5h?):\/\//i.test(text)) return new URL(text);
  throw new Error(`${source} must be a URL that begins with http://, https:// or socks5://`);
}

/** An entry is `*`, a network, or an address or a domain with an optional port. */
function covers(entry: string, server: URL): boolean {
  if (entry === "*") return true;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (server.port || (server.protocol === "https:" ? "443" : "80"))) return false;
  const name = bracketed ?? plain ?? entry;
  const host = hostOf(server);
  if (isIP(host)) return hasAddress(name, host);
  // A leading dot leaves out the domain itself.
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : domain !== "" && `.${host}`.endsWith(`.${domain}`);
}

function hasAddress(network: string, address: string): boolean {
  const [family, bits] = isIP(address) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const [base = "", prefix = String(bits)] = network.split("/");
  if (isIP(base) !== isIP(address) || !/^\d+$/.test(prefix) || Number(prefix) > bits) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(prefix), family);
  return list.check(address, family);
}

/** A proxy that speaks TLS is verified as the API server is. */
export function poolThrough(
  proxy: URL,
  server: URL,
  options: AgentOptions,
  trust: { ca?: string[]; rejectUnauthorized?: boolean },
): Agent {
  // The libraries are loaded only here, so that a command with no proxy does not wait for them.
  const load = createRequire(import.meta.url);
  if (proxy.protocol.startsWith("socks")) {
    const { SocksProxyAgent } = load("socks-proxy-agent") as typeof Socks;
    // With `socks5h` the proxy resolves the server's name, which is often known only on its side.
    return new SocksProxyAgent(proxy.href.replace(/^\w+/, "socks5h"), options);
  }
  const { HttpProxyAgent, HttpsProxyAgent } = load("hpagent") as typeof Tunnels;
  const Tunnel = server.protocol === "https:" ? HttpsProxyAgent : HttpProxyAgent;
  // An IPv6 address is dialled without its brackets, and named in a CONNECT with them. The library takes both as given.
  const { protocol, port, username, password } = proxy;
  const dialled = { protocol, hostname: hostOf(proxy), port, username, password } as URL;
  return new Tunnel({ ...options, host: server.hostname, proxy: dialled, proxyRequestOptions: trust });
}
