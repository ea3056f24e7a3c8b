// The API server, as somebody other than the administrator.
import { onTestFinished } from "vitest";
import { KubeClient } from "../../../src/drivers/kubernetes/client.ts";
import type { ApiError } from "../../../src/drivers/kubernetes/errors.ts";
import { kubeconfigConnection } from "../../../src/drivers/kubernetes/kubeconfig.ts";
import type { Stage } from "./trial.ts";

/** A client with a pod's token, or one that impersonates a user. It lasts until the test ends. */
export async function clientAs({ sandbox }: Stage, identity: { token: string } | { user: string }) {
  const admin = kubeconfigConnection({ kubeconfig: sandbox.raw.kubeconfig });
  const own = await admin.credentials();
  const credentials =
    "token" in identity
      ? { ca: own.ca, headers: { authorization: `Bearer ${identity.token}` } }
      : { ...own, headers: { ...own.headers, "impersonate-user": identity.user } };
  const client = new KubeClient({ ...admin, credentials: () => credentials });
  onTestFinished(() => client.close());
  return client;
}

/** "accepted", or the status and the words of the refusal. */
export const answerTo = (request: Promise<unknown>) =>
  request.then(
    () => "accepted",
    (error: ApiError) => `${error.status} ${error.message}`,
  );
