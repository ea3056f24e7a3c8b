import { randomBytes } from "node:crypto";
import { pgOperations, trueCondition, type PgOperation } from "../../api/kinds.ts";
import { labels } from "../../api/names.ts";
import { destructiveVerbs, verbOf, type OperationSpec, type Verb } from "../../api/operation.ts";
import type { KubeClient } from "../../kube/client.ts";
import { hasEnded } from "../inspect/text.ts";
import { print, withoutManagedFields, type OutputOptions } from "../output.ts";
import { requireCluster, requireMember, withSession, type ConnectionOptions } from "../session.ts";
import { follow } from "./follow.ts";

export interface OperateOptions extends ConnectionOptions, OutputOptions {
  wait: boolean;
  at?: string;
  timeout?: string;
}

export type Request = Pick<OperationSpec, Verb>;

/** Creates a PgOperation and follows it. */
export function operate(name: string, request: Request, options: OperateOptions): Promise<void> {
  return withSession(options, async (session) => {
    const { client, namespace } = session;
    const cluster = await requireCluster(session, name);
    const member = request.switchover?.to ?? request.failover?.to ?? request.rebuild?.member;
    if (member !== undefined) requireMember(cluster, member);

    const spec: OperationSpec = { cluster: name, runAt: options.at, timeout: options.timeout, ...request };
    const verb = verbOf(spec);
    if (destructiveVerbs.includes(verb)) spec.clusterUID = cluster.metadata.uid;
    const metadata = { namespace, name: operationName(name, verb), labels: { [labels.cluster]: name } };
    const created = await client.create(pgOperations, { metadata, spec });

    const announcement = `pgoperation/${metadata.name} created`;
    if (!options.wait) return print(options, withoutManagedFields(created), announcement);
    console.error(announcement);
    const ended = await followUntilInterrupted(client, created);
    const failure = trueCondition(ended, "Failed");
    print(
      options,
      withoutManagedFields(ended),
      failure ? "" : `Complete: ${trueCondition(ended, "Complete")?.message}`,
    );
    if (failure) throw new Error(`${metadata.name} failed: ${failure.message}`);
  });
}

function operationName(cluster: string, verb: Verb): string {
  return `${cluster}-${verb.replace(/[A-Z]/g, "-$&").toLowerCase()}-${randomBytes(3).toString("hex")}`;
}

async function followUntilInterrupted(client: KubeClient, operation: PgOperation): Promise<PgOperation> {
  const { name, namespace } = operation.metadata;
  const leave = (): void => {
    console.error(`\n${name} goes on. To stop it: howdah cancel ${name} --namespace ${namespace}`);
    process.exit(130);
  };
  process.once("SIGINT", leave);
  return follow(client, operation).finally(() => process.off("SIGINT", leave));
}

export function cancel(name: string, options: ConnectionOptions): Promise<void> {
  return withSession(options, async ({ client, namespace }) => {
    const operation = await client.get(pgOperations, { namespace, name });
    if (!operation) {
      throw new Error(
        `There is no PgOperation ${name} in the namespace ${namespace}. See \`kubectl get pgoperations\`.`,
      );
    }
    if (hasEnded(operation)) throw new Error(`${name} has already ended: ${operation.status?.message}`);
    await client.patch(pgOperations, operation.metadata, { spec: { cancel: true } });
    console.log(`pgoperation/${name} told to stop`);
  });
}
