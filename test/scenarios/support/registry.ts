// Debian's docker-registry, in the sandbox's network until the test ends.
import { spawn } from "node:child_process";
import { createPrivateKey, randomUUID, sign, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { fromRoot } from "../../../src/cli/image/debian.ts";
import { exec } from "../../../src/drivers/system/programs.ts";
import { waitFor } from "../../../src/cli/sandbox/wait.ts";
import { debianRoot } from "./debian.ts";

export const LOGIN = { username: "builder", password: "pass:wörd", identityToken: "refresh-me" };

export async function registryTool(name: string) {
  const packages = ["docker-registry", "apache2-utils", "openssl", "skopeo"];
  return fromRoot(await debianRoot("registry", packages), `usr/bin/${name}`);
}

interface Options {
  auth?: "password" | "token";
  tls?: boolean;
  address?: string;
}

export async function startRegistry({ auth, tls, address = "127.0.0.1" }: Options = {}) {
  const folder = await mkdtemp(join(tmpdir(), "registry-"));
  const [certificate, key, passwords] = ["tls.crt", "tls.key", "htpasswd"].map((name) => join(folder, name)) as [
    string,
    string,
    string,
  ];
  await exec([
    ...(await registryTool("openssl")),
    ...["req", "-config", "/dev/null", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=registry"],
    ...[
      "-addext",
      `subjectAltName=IP:${address}`,
      "-addext",
      "basicConstraints=CA:true",
      "-keyout",
      key,
      "-out",
      certificate,
    ],
  ]);
  await exec([...(await registryTool("htpasswd")), "-Bic", passwords, LOGIN.username], { input: LOGIN.password });

  const front = auth === "token" ? await serveTokens(certificate, key, () => host) : undefined;
  const ways = {
    password: { htpasswd: { realm: "test", path: passwords } },
    token: { token: { realm: `http://${front}/token`, service: "test", issuer: "test", rootcertbundle: certificate } },
  };
  const configuration = {
    version: "0.1",
    storage: { filesystem: { rootdirectory: join(folder, "data") } },
    http: { addr: `${address}:0`, tls: tls ? { certificate, key } : undefined },
    auth: auth && ways[auth],
  };
  await writeFile(join(folder, "registry.yml"), JSON.stringify(configuration));

  const [loader = "", ...args] = await registryTool("docker-registry");
  const server = spawn(loader, [...args, "serve", join(folder, "registry.yml")], {
    stdio: ["ignore", "pipe", "pipe"],
  });
  let log = "";
  for (const output of [server.stdout, server.stderr]) output.setEncoding("utf8").on("data", (more) => (log += more));
  onTestFinished(async () => {
    server.kill("SIGKILL");
    await rm(folder, { recursive: true, maxRetries: 3 });
  });
  const host: string = await waitFor("the registry", () => /listening on ([\d.]+:\d+)/.exec(log)?.[1], {
    explain: () => log,
  });
  return { host, front, folder, certificate, log: () => log };
}

/** The token service that hosted registries have. As with Harbor, its address also leads to the registry. */
async function serveTokens(certificate: string, key: string, registry: () => string) {
  const x5c = [new X509Certificate(await readFile(certificate)).raw.toString("base64")];
  const privateKey = createPrivateKey(await readFile(key));
  const basic = `Basic ${Buffer.from(`${LOGIN.username}:${LOGIN.password}`).toString("base64")}`;

  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    if (url!.startsWith("/v2/")) {
      const onward = forward(`http://${registry()}${url}`, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      );
      return void request.pipe(onward.on("error", () => response.destroy()));
    }
    const terms = new URLSearchParams(request.url!.split("?")[1] ?? (await text(request)));
    const isKnown = request.headers.authorization === basic || terms.get("refresh_token") === LOGIN.identityToken;
    if (!isKnown) return void response.writeHead(401).end('{"errors":[{"message":"who are you"}]}');
    const [type, name, actions = ""] = (terms.get("scope") ?? "").split(":");
    const access = [{ type, name, actions: actions.split(",") }];
    const claims = {
      iss: "test",
      aud: terms.get("service"),
      exp: Math.round(Date.now() / 1000) + 600,
      jti: randomUUID(),
      access,
    };
    const body = [{ alg: "RS256", x5c }, claims]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    const token = `${body}.${sign("sha256", Buffer.from(body), privateKey).toString("base64url")}`;
    response.end(JSON.stringify(request.method === "POST" ? { access_token: token } : { token }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}
