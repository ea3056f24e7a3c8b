// The changes of a cluster's PgReplicas.
import { API_VERSION, pgReplicas, type PgReplica } from "../../../api/kinds.ts";
import type { ReplicaSpecInput } from "../../../api/replica.ts";
import { planReplica, replicaPlanView } from "../../commands/plan/replicas.ts";
import { untilReady } from "../../commands/replica/stop.ts";
import type { ReplicaEdit } from "../../model/console.ts";
import { requireReplica, type Session } from "../../session.ts";
import { toYaml } from "../../yaml.ts";
import { refusalByPlan, refusalOf, type Change } from "./change.ts";

const manifestOf = ({ namespace }: Session, name: string, spec: object): PgReplica =>
  ({ apiVersion: API_VERSION, kind: pgReplicas.kind, metadata: { name, namespace }, spec }) as PgReplica;

export function addReplica(session: Session, name: string, spec: ReplicaSpecInput): Promise<Change> {
  const manifest = manifestOf(session, name, spec);
  return written(session, manifest, (dryRun) => session.client.create(pgReplicas, manifest, { dryRun }));
}

export async function editReplica(session: Session, name: string, edit: ReplicaEdit): Promise<Change> {
  const live = await requireReplica(session, name);
  const patch = { metadata: { uid: live.metadata.uid }, spec: edit };
  const spec = Object.fromEntries(Object.entries({ ...live.spec, ...edit }).filter(([, value]) => value !== null));
  const send = (dryRun: boolean): Promise<PgReplica> =>
    session.client.patch(pgReplicas, live.metadata, patch, { dryRun });
  const resumes = live.spec.stopBefore !== undefined && edit.stopBefore === null;
  return {
    ...(await written(session, manifestOf(session, name, spec), send, live)),
    danger: resumes ? `${name} replays what came after ${live.spec.stopBefore}, and cannot go back.` : undefined,
  };
}

export async function deleteReplica(session: Session, name: string): Promise<Change> {
  const { client, namespace } = session;
  const { metadata, spec } = await requireReplica(session, name);
  const steps = async (tell: (line: string) => void): Promise<void> => {
    await client.delete(pgReplicas, metadata, { preconditions: { uid: metadata.uid } });
    tell(`PgReplica ${name} is deleted.`);
  };
  return {
    cluster: spec.cluster,
    plan: {
      headline: `PgReplica ${name} in ${namespace} would be deleted.`,
      fields: [],
      members: [],
      consequences: [`${spec.cluster} itself is not touched.`],
    },
    danger: `The Service ${name} goes, and so do its replicas with their volumes.`,
    apply: () => Promise.resolve({ namespace, cluster: spec.cluster, steps }),
  };
}

async function written(
  session: Session,
  manifest: PgReplica,
  send: (dryRun: boolean) => Promise<PgReplica>,
  live?: PgReplica,
): Promise<Change> {
  const [{ namespace }, { name }, { cluster }] = [session, manifest.metadata, manifest.spec];
  const planned = async (applied: PgReplica): Promise<Partial<Change>> => {
    const plan = await planReplica(session, { applied, live }, []);
    return { plan: replicaPlanView(plan), refusal: refusalByPlan(plan) };
  };
  const steps = async (tell: (line: string) => void): Promise<void> => {
    const { spec } = await untilReady(session, name, tell);
    tell(spec.stopBefore ? `${name} is stopped before ${spec.stopBefore}.` : `${name} follows ${cluster}.`);
  };
  return {
    cluster,
    yaml: toYaml(manifest),
    ...(await send(true).then(planned, refusalOf)),
    apply: () => send(false).then(() => ({ namespace, cluster, steps })),
  };
}
