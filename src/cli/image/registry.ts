// Pushes to a registry: https://github.com/opencontainers/distribution-spec/blob/main/spec.md#push
// and https://distribution.github.io/distribution/spec/auth/token/
import { dockerConfigPath, loginFor, type Login } from "./login.ts";
import { compressed, readBlob, type Descriptor, type Image } from "./oci.ts";
import { step } from "./progress.ts";
import { apiHost, isLoopback, type Reference } from "./reference.ts";

/** For a request with no large body. */
const PATIENCE_MS = 60_000;

interface Call {
  method: string;
  headers?: Record<string, string>;
  body?: Buffer | URLSearchParams;
}

/** One repository, which the user may push to. */
export class Registry {
  readonly #target: Reference;
  readonly #base: URL;
  #login: Login | undefined;
  #authorization: string | undefined;

  private constructor(target: Reference, origin: string) {
    this.#target = target;
    this.#base = new URL(`/v2/${target.repository}/`, origin);
  }

  /** Begins an upload and gives it up, so that a wrong name or login is found before anything is built. */
  static async open(target: Reference, { plainHttp = false } = {}): Promise<Registry> {
    const registry = new Registry(target, await originOf(target.registry, plainHttp));
    await registry.#send(await registry.#beginUpload(), { method: "DELETE" });
    return registry;
  }

  /** Sends the layers that the registry lacks, and answers with the digest of the image there. */
  async push(plain: Image): Promise<string> {
    const { manifest, config, layers } = await step("Compressing the layers", () => compressed(plain));
    for (const blob of [...layers, config]) {
      if (!(await this.#send(`blobs/${blob.digest}`, { method: "HEAD" })).ok) await this.#upload(blob);
    }
    const headers = { "content-type": manifest.mediaType };
    await this.#demand(`manifests/${this.#target.tag}`, { method: "PUT", headers, body: await readBlob(manifest) });
    return manifest.digest;
  }

  #upload(blob: Descriptor): Promise<void> {
    return step(`Pushing ${blob.digest.slice(0, 19)}, ${(blob.size / 2 ** 20).toFixed(1)} MiB`, async () => {
      const url = await this.#beginUpload();
      // What the registry put in the query must come back as it was.
      url.search += `${url.search ? "&" : ""}digest=${blob.digest}`;
      const headers = { "content-type": "application/octet-stream" };
      await this.#demand(url, { method: "PUT", headers, body: await readBlob(blob) });
    });
  }

  async #beginUpload(): Promise<URL> {
    const { headers, url } = await this.#demand("blobs/uploads/", { method: "POST" });
    const location = headers.get("location");
    if (!location) throw new Error(`${this.#target.registry} names no place to upload to. Is it a registry?`);
    return new URL(location, url);
  }

  async #demand(path: string | URL, call: Call): Promise<Response> {
    const response = await this.#send(path, call);
    if (!response.ok) throw await this.#refusal(response);
    return response;
  }

  /** A token may expire during a push, so any request may be challenged. No other host sees the login. */
  async #send(path: string | URL, call: Call): Promise<Response> {
    const url = new URL(path, this.#base);
    if (url.origin !== this.#base.origin) return request(url, call);
    const authorized = (): Promise<Response> => request(url, call, this.#authorization);
    const response = await authorized();
    if (response.status !== 401) return response;
    this.#authorization = await this.#answer(response.headers.get("www-authenticate") ?? "");
    return this.#authorization ? authorized() : response;
  }

  async #answer(challenge: string): Promise<string | undefined> {
    const { registry, repository } = this.#target;
    const login = (this.#login ??= await loginFor(registry));
    const basic =
      login && "password" in login
        ? `Basic ${Buffer.from(`${login.username}:${login.password}`).toString("base64")}`
        : undefined;
    if (!/^bearer /i.test(challenge)) return basic;

    const parameter = (name: string): string => new RegExp(`\\b${name}="([^"]*)"`, "i").exec(challenge)?.[1] ?? "";
    const realm = new URL(parameter("realm"), this.#base);
    if (realm.protocol !== "https:" && this.#base.protocol === "https:") {
      throw new Error(`${registry} asks for the login to be sent unencrypted, to ${realm.origin}. It was not sent.`);
    }
    const terms = { service: parameter("service"), scope: `repository:${repository}:pull,push` };
    const response = await (login && "identityToken" in login
      ? redeem(realm, terms, login.identityToken)
      : request(withQuery(realm, terms), { method: "GET" }, basic));
    if (!response.ok) throw await this.#refusal(response);
    const granted = (await response.json().catch(() => ({}))) as { token?: string; access_token?: string };
    const token = granted.token ?? granted.access_token;
    return token && `Bearer ${token}`;
  }

  async #refusal(response: Response): Promise<Error> {
    const { registry, repository } = this.#target;
    const body = await response.text();
    const said = /"message":\s*"([^"]*)"/.exec(body)?.[1] ?? body.replace(/\s+/g, " ").trim().slice(0, 200);
    const refusal = `${registry} refuses the push to ${repository}, with status ${response.status}: ${said}.`;
    if (![401, 403].includes(response.status)) return new Error(refusal);
    const cause = this.#login
      ? `The login from ${dockerConfigPath()} is wrong, or may not push there.`
      : `${dockerConfigPath()} has no login for it.`;
    return new Error(`${refusal} ${cause} Run \`docker login ${registry}\`.`);
  }
}

/** Like Docker, it allows a registry on this machine to have no TLS. */
async function originOf(registry: string, plainHttp: boolean): Promise<string> {
  const [secure, plain] = [`https://${apiHost(registry)}`, `http://${apiHost(registry)}`];
  if (plainHttp || !isLoopback(registry)) return plainHttp ? plain : secure;
  return request(new URL("/v2/", secure), { method: "GET" }).then(
    () => secure,
    (error: Error) => (isUntrusted(error.cause) ? secure : plain),
  );
}

function redeem(realm: URL, terms: Record<string, string>, token: string): Promise<Response> {
  const grant = { grant_type: "refresh_token", refresh_token: token, client_id: "howdah" };
  return request(realm, { method: "POST", body: new URLSearchParams({ ...terms, ...grant }) });
}

function withQuery(url: URL, terms: Record<string, string>): URL {
  const whole = new URL(url);
  for (const [name, value] of Object.entries(terms)) whole.searchParams.set(name, value);
  return whole;
}

async function request(url: URL, { method, headers, body }: Call, authorization?: string): Promise<Response> {
  const signal = Buffer.isBuffer(body) ? undefined : AbortSignal.timeout(PATIENCE_MS);
  try {
    return await fetch(url, { method, body, signal, headers: { ...headers, ...(authorization && { authorization }) } });
  } catch (error) {
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    // eslint-disable-next-line preserve-caught-error -- fetch's own error says only that it failed.
    throw new Error(`Cannot reach ${url.origin}: ${explain(cause)}`, { cause });
  }
}

const isUntrusted = (cause: unknown): boolean => /CERT|SIGNATURE/.test(String((cause as NodeJS.ErrnoException).code));

function explain(cause: NodeJS.ErrnoException): string {
  if (isUntrusted(cause)) return `${cause.message}. Name the file of its authority in NODE_EXTRA_CA_CERTS.`;
  if (String(cause.code).startsWith("ERR_SSL")) return "it does not speak TLS. If that is meant, add --plain-http.";
  return `${cause.message || cause.code}.`;
}
