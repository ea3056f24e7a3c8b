// Microsoft's own stand-in for Azure Storage. It is large, so it is fetched only for the scenario that needs it.
import { spawn } from "node:child_process";
import { createHmac, randomBytes } from "node:crypto";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { cached } from "../../../src/cli/image/cache.ts";
import { exec } from "../../../src/drivers/system/programs.ts";
import { online } from "../../../src/cli/image/online.ts";
import { HUB_ADDRESS } from "../../../src/cli/sandbox/layout.ts";
import { waitFor } from "../../../src/cli/sandbox/wait.ts";

/** The last that runs on Node 20. */
const PACKAGE = "azurite@3.33.0";
const PORT = 10_000;

/** Serves one empty container, in the sandbox's own network, until the test ends. */
export async function startAzurite() {
  const install = (path: string) =>
    exec(online(["npm", "install", "--prefix", path, "--ignore-scripts", "--no-audit", PACKAGE]));
  const home = await cached("azurite", PACKAGE, async (path) => void (await install(path)));
  const [account, container, key] = ["howdah", "backups", randomBytes(32).toString("base64")];
  const options = [
    "--blobHost",
    HUB_ADDRESS,
    "--blobPort",
    String(PORT),
    "--inMemoryPersistence",
    "--skipApiVersionCheck",
    "--silent",
  ];
  const env = { ...process.env, AZURITE_ACCOUNTS: `${account}:${key}` };
  const server = spawn(process.execPath, [join(home, "node_modules/.bin/azurite-blob"), ...options], {
    env,
    stdio: "ignore",
  });
  onTestFinished(() => void server.kill("SIGKILL"));

  const endpoint = `http://${HUB_ADDRESS}:${PORT}`;
  await waitFor("Azurite to make a container", async () => {
    const headers = { "x-ms-date": new Date().toUTCString(), "x-ms-version": "2021-06-08" };
    const signed = Object.entries(headers).map((header) => header.join(":"));
    const text = [
      "PUT",
      ...Array<string>(11).fill(""),
      ...signed,
      `/${account}/${account}/${container}`,
      "restype:container",
    ].join("\n");
    const authorization = `SharedKey ${account}:${createHmac("sha256", Buffer.from(key, "base64")).update(text).digest("base64")}`;
    const request = { method: "PUT", headers: { ...headers, authorization } };
    return (await fetch(`${endpoint}/${account}/${container}?restype=container`, request).catch(() => undefined))?.ok;
  });
  return { account, container, endpoint, pathStyle: true, key };
}
