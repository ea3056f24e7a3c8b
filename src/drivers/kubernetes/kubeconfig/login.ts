// What a kubeconfig's user presents to the API server.
import { readFileSync } from "node:fs";
import type { OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import { CredentialPlugin, type PluginSetting } from "./plugin.ts";
import type { User } from "./schema.ts";

export interface Proof {
  authorization?: string;
  cert?: string;
  key?: string;
  /** To be called if the API server does not accept it. */
  discard?: () => void;
}

export type Login = () => Proof | Promise<Proof>;

/** A certificate or a key, from the field that names a file or from its twin that holds the data. */
export function contentOf<Field extends string>(
  entry: NoInfer<Partial<Record<Field | `${Field}-data`, string>>>,
  field: Field,
): string | undefined {
  const [path, data] = [entry[field], entry[`${field}-data`]];
  if (path && data) throw new Error(`it has both ${field} and ${field}-data`);
  const pem = path ? readFileSync(path, "utf8") : data && Buffer.from(data, "base64").toString();
  if (pem === undefined || pem.includes("-----BEGIN ")) return pem;
  throw new Error(path ? `its ${field} ${path} is not in PEM format` : `its ${field}-data is not PEM in base64`);
}

export function loginOf(user: User, setting: PluginSetting): Login {
  const { token, tokenFile, username, password = "", exec, "auth-provider": provider } = user;
  if ((token ?? tokenFile) && username) throw new Error("it has both a token and a username");
  if (exec && provider) throw new Error("it has both exec and auth-provider");
  const plugin = exec && new CredentialPlugin(exec, setting);
  const cert = contentOf(user, "client-certificate");
  const pair = cert ? { cert, key: contentOf(user, "client-key") } : undefined;
  if (pair && !pair.key) throw new Error("it has a client-certificate and no client-key");

  if (tokenFile) return tokenFromFile(tokenFile, token, pair);
  if (token) return () => ({ ...pair, authorization: `Bearer ${token}` });
  if (username)
    return () => ({ ...pair, authorization: `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}` });
  if (provider) return throughProvider(provider, pair);
  if (pair || !plugin) return () => ({ ...pair });
  return async () => {
    const credential = await plugin.credential();
    const { token, cert, key } = credential;
    return { cert, key, authorization: token && `Bearer ${token}`, discard: () => plugin.forget(credential) };
  };
}

/** The file is read for each request, as it is rotated. While it cannot be, the last token stands. */
function tokenFromFile(path: string, last: string | undefined, pair: Proof | undefined): Login {
  const login = (): Proof => {
    try {
      last = readFileSync(path, "utf8").trim() || last;
    } catch (error) {
      if (!last) throw error;
    }
    if (!last) throw new Error(`its tokenFile ${path} is empty`);
    return { ...pair, authorization: `Bearer ${last}` };
  };
  login();
  return login;
}

/** The providers from before plugins, such as `oidc`. The client library has them, and is slow to load. */
function throughProvider(authProvider: User["auth-provider"], pair: Proof | undefined): Login {
  if (!["oidc", "gcp", "azure", "exec"].includes(authProvider?.name ?? ""))
    throw new Error(`there is no auth-provider "${authProvider?.name}"`);
  const loading = import("@kubernetes/client-node").then(({ KubeConfig }) => {
    const config = new KubeConfig();
    config.loadFromClusterAndUser(
      { name: "", server: "https://unused", skipTLSVerify: false },
      { name: "", authProvider },
    );
    return config;
  });
  return async () => {
    const options: RequestOptions = {};
    await (await loading).applyToHTTPSOptions(options);
    return { ...pair, authorization: (options.headers as Record<string, string> | undefined)?.Authorization };
  };
}

export function impersonationOf(user: User): OutgoingHttpHeaders {
  const extra = Object.entries(user["as-user-extra"] ?? {});
  const headers = Object.entries({
    "impersonate-user": user.as,
    "impersonate-uid": user["as-uid"],
    "impersonate-group": user["as-groups"],
    ...Object.fromEntries(extra.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values])),
  }).filter(([, value]) => value?.length);
  if (headers.length > 0 && !user.as) throw new Error("it has as-uid, as-groups or as-user-extra, and no as");
  return Object.fromEntries(headers);
}
