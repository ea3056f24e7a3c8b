import { SANDBOX_S3 } from "../../../src/cli/sandbox/s3.ts";
import { applyObjects } from "./commands.ts";

const { bucket, endpoint, accessKeyId, secretAccessKey } = SANDBOX_S3;

export const S3 = {
  bucket,
  endpoint,
  accessKeyId: { name: "s3", key: "id" },
  secretAccessKey: { name: "s3", key: "secret" },
};

export const OFFSITE = { name: "offsite", s3: S3 };

/** The Secret that `S3` names. It has a passphrase too. */
export function provideKeys({ namespace }: { namespace: string }, changes: Record<string, string> = {}) {
  const stringData = { id: accessKeyId, secret: `${secretAccessKey}\n`, passphrase: "correct horse", ...changes };
  return applyObjects(namespace, { apiVersion: "v1", kind: "Secret", metadata: { name: "s3" }, stringData });
}
