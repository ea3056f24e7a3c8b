import { expect, test } from "vitest";
import { pgOperations, type PgOperation } from "../api/kinds.ts";
import type { KubeClient } from "../drivers/kubernetes/client.ts";
import { ApiError } from "../drivers/kubernetes/errors.ts";
import { writeStatus } from "./write-status.ts";

const operation: PgOperation = { metadata: { name: "restart" }, spec: { cluster: "shop", restart: {} } };

function writeAnswered(status: number): Promise<boolean> {
  const client = { replace: () => Promise.reject(new ApiError(status, "refused")) } as unknown as KubeClient;
  const context = { client, mayWrite: () => true };
  return writeStatus(context, pgOperations, { offer: () => undefined }, operation, { observedGeneration: 1 });
}

test("an operation that was deleted during a pass does not end that pass, as a stale view does", async () => {
  await expect(writeAnswered(404)).resolves.toBe(false);
  await expect(writeAnswered(409)).rejects.toThrow("refused");
});
