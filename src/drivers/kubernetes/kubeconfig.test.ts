import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer } from "node:https";
import { connect, type AddressInfo, type Server } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { currentSelfSigned } from "../../operator/tls/certificates.ts";
import { kubeconfigConnection, type KubeconfigChoice } from "./kubeconfig.ts";
import { proxyFor } from "./kubeconfig/proxy.ts";
import { Transport } from "./transport.ts";

const NAME = "api.example.test";
const { certificate: cert, key } = await currentSelfSigned({}, NAME, Date.now());
const folder = mkdtempSync(join(tmpdir(), "kubeconfig-"));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name: string, content: object | string) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode: 0o700 });
  return path;
}

const config = (name: string, cluster: object, user: object = {}, namespace?: string) => ({
  "current-context": name,
  contexts: [{ name, context: { cluster: name, user: name, namespace } }],
  clusters: [{ name, cluster }],
  users: [{ name, user }],
});

describe("the files", () => {
  const one = file("one", config("one", { server: "https://one" }));
  const two = file("two", config("two", { server: "https://two" }));
  const namesake = file("namesake", config("one", { server: "https://namesake" }, {}, "sales"));
  const undecided = file("undecided", { ...config("three", { server: "https://three" }), "current-context": "" });
  const [empty, missing] = [file("empty", ""), join(folder, "missing")];
  file(".kube/config", config("home", { server: "https://home" }));
  const chosen = (list: string[], choice?: KubeconfigChoice) => {
    const { server, namespace } = kubeconfigConnection(choice, { HOME: folder, KUBECONFIG: list.join(":") });
    return `${server.host}/${namespace}`;
  };

  test.each([
    [[one, two], {}, "one/default"],
    [[one, two], { context: "two" }, "two/default"],
    [[missing, "", empty, undecided, two, two, one], {}, "two/default"],
    [[one, namesake], {}, "one/default"],
    [[namesake, one], {}, "namesake/sales"],
    [[one], { kubeconfig: two }, "two/default"],
    [[], {}, "home/default"],
  ])("case %# is chosen as by kubectl", (list, choice, expected) => {
    expect(chosen(list, choice)).toBe(expected);
  });

  test.each([
    [[missing], {}, /no kubeconfig at .*missing/],
    [[one], { kubeconfig: missing }, /missing does not exist/],
    [[one], { kubeconfig: two, context: "one" }, /no context "one"/],
    [[undecided], {}, /no current context/],
    [[one, file("twice", { users: [{ name: "a" }, { name: "a" }] })], {}, /twice has "a" twice among its users/],
    [[one, file("torn", "users: [{token: hunter2")], {}, /^(?!.*hunter2).*torn.*line 1/s],
    [[file("pod", { kind: "Pod" })], {}, /pod is not a kubeconfig: kind/],
  ])("case %# is refused, and never falls back to another cluster", (list, choice, error) => {
    expect(() => chosen(list, choice)).toThrow(error);
  });
});

async function portOf(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

function echo({ url, headersDistinct }: IncomingMessage, response: ServerResponse) {
  response.writeHead(url === "/refused" ? 401 : 200).end(JSON.stringify(headersDistinct));
}

/** Asks a server that answers with the request's headers. Paths in the kubeconfig are relative to `other/`. */
async function reach(user: object, cluster: object = {}, env: object = {}) {
  file("other/ca.crt", cert);
  const server = `https://127.0.0.1:${await portOf(createServer({ cert, key }, echo))}`;
  const entry = { server, "certificate-authority": "ca.crt", "tls-server-name": NAME, ...cluster };
  const KUBECONFIG = `${file("first", {})}:${file("other/config", config("it", entry, user))}`;
  const transport = new Transport(kubeconfigConnection({ unattended: true }, { KUBECONFIG, ...env }));
  onTestFinished(() => transport.close());
  return (path = "/") => transport.json<Record<string, string[]>>({ method: "GET", path });
}

test("a token's file is read again, and the user is impersonated", async () => {
  file("other/token", "first\n");
  const ask = await reach({
    tokenFile: "token",
    as: "ann",
    "as-groups": ["a", "b"],
    "as-user-extra": { "x/y": ["z"] },
  });
  expect(await ask()).toMatchObject({
    authorization: ["Bearer first"],
    "impersonate-user": ["ann"],
    "impersonate-group": ["a", "b"],
    "impersonate-extra-x%2fy": ["z"],
  });
  file("other/token", "second");
  expect((await ask()).authorization).toEqual(["Bearer second"]);
});

test("the server must have the name that is asked for", async () => {
  await expect((await reach({}, { "tls-server-name": "another.test" }))()).rejects.toThrow(/another.test/);
});

test("an authority that cannot be read is not replaced by the public ones", async () => {
  await expect(reach({}, { "certificate-authority": null, "certificate-authority-data": "…" })).rejects.toThrow(/PEM/);
});

test("no credential is sent in the clear", async () => {
  const server = `http://127.0.0.1:${await portOf(createHttpServer(echo))}`;
  expect(await (await reach({ token: "secret" }, { server }))()).not.toHaveProperty("authorization");
});

describe("a credential plugin", () => {
  const apiVersion = "client.authentication.k8s.io/v1";
  const runs = () => readFileSync(join(folder, "runs"), "utf8").split("\n").slice(0, -1);
  function plugin(status: object, more: object = {}) {
    const output = JSON.stringify({ apiVersion, kind: "ExecCredential", status });
    file("other/log-in", `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$RUNS"\necho '${output}'`);
    const env = [{ name: "RUNS", value: file("runs", "") }];
    return reach({ exec: { apiVersion, command: "./log-in", interactiveMode: "IfAvailable", env, ...more } });
  }

  test("runs once for many requests, and again when its token is refused", async () => {
    const ask = await plugin({ token: "t" }, { provideClusterInfo: true });
    await Promise.all([ask(), ask(), ask()]);
    expect((await ask()).authorization).toEqual(["Bearer t"]);
    expect(runs().map((info) => JSON.parse(info))).toMatchObject([
      { apiVersion, spec: { interactive: false, cluster: { "certificate-authority-data": btoa(cert) } } },
    ]);
    await expect(ask("/refused")).rejects.toMatchObject({ status: 401 });
    await ask();
    expect(runs()).toHaveLength(2);
  });

  test("runs again when its token has expired", async () => {
    const expiry = Date.now() + 3_600_000;
    const ask = await plugin({ token: "t", expirationTimestamp: new Date(expiry).toISOString() });
    await ask().then(() => ask());
    expect(runs()).toHaveLength(1);
    vi.useFakeTimers({ now: expiry + 1, toFake: ["Date"] });
    await ask().finally(() => vi.useRealTimers());
    expect(runs()).toHaveLength(2);
  });

  test.each([
    [{ token: "t" }, { interactiveMode: "Always" }, /needs a terminal/],
    [{ token: "t" }, { command: "./absent", installHint: "Ask Ann for it" }, /absent cannot be started.*Ask Ann/],
    [{ token: "t" }, { apiVersion: `${apiVersion}beta1` }, /did not print an ExecCredential of .*v1beta1/],
    [{}, {}, /neither a token nor a certificate/],
  ])("that gives %j with %j fails", async (status, more, error) => {
    await expect((await plugin(status, more))()).rejects.toThrow(error);
  });
});

describe("a proxy", () => {
  test.each(["HTTPS_PROXY", "proxy-url"])("in %s carries all requests through one tunnel", async (source) => {
    const target = await portOf(createServer({ cert, key }, echo));
    const tunnels: string[] = [];
    const proxy = createHttpServer().on("connect", ({ url, headers }, near) => {
      tunnels.push(`${url} ${headers["proxy-authorization"]}`);
      near.write("HTTP/1.1 200 OK\r\n\r\n");
      near.pipe(connect(target, "127.0.0.1")).pipe(near);
    });
    const setting = { [source]: `http://a:b%40@127.0.0.1:${await portOf(proxy)}` };
    const ask = await reach({ token: "t" }, { server: `https://${NAME}:6443`, ...setting }, setting);
    await ask();
    expect((await ask()).authorization).toEqual(["Bearer t"]);
    expect(tunnels).toEqual([`${NAME}:6443 Basic ${btoa("a:b@")}`]);
  });

  test.each([
    ["a.example.com", "", true],
    ["a.example.com", "*", false],
    ["a.example.com", "other, EXAMPLE.com", false],
    ["badexample.com", "example.com", true],
    ["example.com", ".example.com", true],
    ["a.example.com", "*.example.com", false],
    ["example.com", "example.com:443", false],
    ["example.com:6443", "example.com:443", true],
    ["10.1.2.3", "10.0.0.0/8", false],
    ["11.1.2.3", "10.0.0.0/8,2.3,10.0.0.0/99", true],
    ["[fd00::1]:6443", "fd00::/8", false],
    ["[fd00::1]:6443", "[fd00::1]:6443", false],
    ["localhost", "", false],
    ["127.0.0.2", "", false],
    ["[::1]", "", false],
  ])("to %s with no_proxy=%s is used: %s", (host, no_proxy, used) => {
    const proxy = proxyFor(new URL(`https://${host}`), undefined, { https_proxy: "proxy:3128", no_proxy });
    expect(proxy?.href).toBe(used ? "http://proxy:3128/" : undefined);
  });
});
