// The server of one copy of a volume repository. To agents it is an object store like any other.
import { readFileSync } from "node:fs";
import { createServer as createPlainServer } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { log } from "../drivers/system/log.ts";
import { repositoryPod } from "../wire/repository.ts";
import { Bucket } from "./bucket.ts";
import { s3Handler } from "./s3.ts";
import { seed } from "./seed.ts";

const LINGER_MS = 5000;

async function main(): Promise<void> {
  const [token = "", cert = "", key] = ["token", "tls.crt", "tls.key"].map((name) =>
    readFileSync(join(repositoryPod.credentials, name), "utf8"),
  );
  let ready = false;
  createPlainServer((_, response) => response.writeHead(ready ? 200 : 503).end()).listen(repositoryPod.probePort);
  let usedAt = 0;
  // When the whole cluster is deleted, its primary still has its last WAL to bring.
  process.on("SIGTERM", () => {
    usedAt = Date.now();
    setInterval(() => (!ready || Date.now() - usedAt > LINGER_MS) && process.exit(0), 250);
  });

  const bucket = await Bucket.open(repositoryPod.volume);
  const siblings = (process.env[repositoryPod.siblingsVariable] ?? "").split(",").filter(Boolean);
  await seed(
    bucket,
    siblings.map((host) => ({ host, port: repositoryPod.port, token, ca: cert })),
    (message) => log.info(message),
  );

  const handler = s3Handler(bucket, token, (error) => log.error(error.message));
  // An upload is as slow as the database's disk, and may pause for as long as it likes.
  const options = { cert, key, noDelay: true, requestTimeout: 0, keepAliveTimeout: 120_000 };
  createServer(options, handler)
    .on("request", () => (usedAt = Date.now()))
    .listen(repositoryPod.port);
  ready = true;
  log.info("This copy serves");
}

main().catch((error: unknown) => {
  log.fatal(error);
  process.exit(1);
});
