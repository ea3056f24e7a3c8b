// The sandbox's object store: MinIO, in the hub, behind a Service.
import { mkdir } from "node:fs/promises";
import { ensureDaemon, httpProbe, type Daemon } from "./daemon.ts";
import type { Hub } from "./hub.ts";
import type { Layout } from "./layout.ts";
import { waitFor } from "./wait.ts";

const PORT = 9000;

export const SANDBOX_S3 = {
  endpoint: `http://s3.sandbox.svc:${PORT}`,
  bucket: "backups",
  accessKeyId: "sandbox",
  secretAccessKey: "sandbox-secret",
} as const;

const metadata = { name: "s3", namespace: "sandbox" };
const objects = ({ network }: Layout): object[] => [
  { apiVersion: "v1", kind: "Namespace", metadata: { name: metadata.namespace } },
  { apiVersion: "v1", kind: "Service", metadata, spec: { ports: [{ name: "http", port: PORT }] } },
  {
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    metadata: { ...metadata, labels: { "kubernetes.io/service-name": metadata.name } },
    addressType: network.family,
    ports: [{ name: "http", port: PORT }],
    endpoints: [{ addresses: [network.hub] }],
  },
];

function minio(layout: Layout): Daemon {
  const environment = [
    `MINIO_ROOT_USER=${SANDBOX_S3.accessKeyId}`,
    `MINIO_ROOT_PASSWORD=${SANDBOX_S3.secretAccessKey}`,
    "MINIO_BROWSER=off",
    "MINIO_UPDATE=off",
    "MINIO_SCANNER_SPEED=slowest",
    // Without this it refuses a directory on the machine's root disk.
    "MINIO_CI_CD=on",
  ];
  const server = ["minio", "server", "--quiet", "--address", `${layout.network.hubHost}:${PORT}`, layout.path("s3")];
  return { name: "s3", argv: ["env", ...environment, ...server] };
}

export async function startS3(hub: Hub): Promise<void> {
  const { layout } = hub;
  await mkdir(layout.path("s3", SANDBOX_S3.bucket), { recursive: true });
  await ensureDaemon(hub, minio(layout));
  const health = httpProbe(`http://${layout.network.hubHost}:${PORT}/minio/health/cluster`);
  await waitFor("S3", () => hub.succeeds(health), { log: layout.log("s3") });
}

export function stopS3(hub: Hub): Promise<void> {
  return hub.cgroup.child(minio(hub.layout).name).destroy();
}

export function publishS3(hub: Hub): Promise<void> {
  return hub.apply(objects(hub.layout));
}
