import { setTimeout as sleep } from "node:timers/promises";
import { pgReplicas, trueCondition, type PgReplica } from "../../../api/kinds.ts";
import { requireReplica, withSession, type ConnectionOptions, type Session } from "../../session.ts";
import { printable } from "../../terminal.ts";
import { CHECK_THE_OPERATOR } from "../inspect/text.ts";

const POLL_MS = 200;
const UNSEEN_AFTER_MS = 5000;

/** Sets `spec.stopBefore`, or with no moment removes it, and waits for the outcome. */
export function setStop(name: string, before: string | undefined, options: ConnectionOptions): Promise<void> {
  return withSession(options, async (session) => {
    const { metadata } = await requireReplica(session, name);
    await session.client.patch(pgReplicas, metadata, { spec: { stopBefore: before ?? null } });
    const { spec, status } = await untilReady(session, name, (news) => console.error(`  ${printable(news)}`));
    if (!before) return console.log(`Complete: ${name} follows ${spec.cluster} again.`);

    const [first] = status?.members ?? [];
    if (!first || first.state !== "Stopped") throw new Error(`${name} has no replica that runs.`);
    const last = first.lastCommit ? ` Its last commit was at ${first.lastCommit}.` : "";
    console.log(`Complete: ${name} is stopped before ${before}.${last}`);
    console.log(`Read it through the Service ${name}, or with \`howdah psql ${spec.cluster} --member ${first.name}\`.`);
  });
}

export async function untilReady(session: Session, name: string, tell: (news: string) => void): Promise<PgReplica> {
  const began = Date.now();
  for (let told: string | undefined; ; await sleep(POLL_MS)) {
    const replica = await requireReplica(session, name);
    const isCurrent = replica.status?.observedGeneration === replica.metadata.generation;
    if (isCurrent && trueCondition(replica, "Ready")) return replica;
    const stalled = isCurrent && trueCondition(replica, "Stalled");
    if (stalled) throw new Error(stalled.message);

    const unseen =
      Date.now() - began > UNSEEN_AFTER_MS ? `The operator has not seen it yet. ${CHECK_THE_OPERATOR}` : undefined;
    const news = isCurrent ? trueCondition(replica, "Reconciling")?.message : unseen;
    if (news && news !== told) tell((told = news));
  }
}
