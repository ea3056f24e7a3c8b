// The pause in which the live side changes. One side is shut before the other is opened, so at most one takes writes.
// Until the live side has noted that it yields, whatever goes wrong opens it again.
import { allOf } from "../drivers/system/lanes.ts";
import { catchUp, drain } from "../drivers/postgres/logical/catch-up.ts";
import { commitMark, dropSlot } from "../drivers/postgres/logical/publisher.ts";
import type { Session } from "../drivers/postgres/session.ts";
import { among, dropOwnSlots, reopening, switchSubscriptions } from "../drivers/postgres/upgrade/removal.ts";
import { OPEN, OWN, readUpgradeState, SHUT, stateChange } from "../drivers/postgres/upgrade/state.ts";
import { termOf } from "../wire/sides.ts";
import { copyTheRest, requireAllPublished, requireSameDatabases } from "./contents.ts";
import { requireSameSchema } from "./link.ts";
import { failure, lobbyOf, slotsOfLinks } from "./prepare.ts";
import { moveSlots, readySlots } from "./readers.ts";
import { copyRoles } from "./roles.ts";
import { inDatabase, type Link, type Primary, type Run } from "./run.ts";
import { moveSubscriptions, runningSubscriptions } from "./subscriptions.ts";
import { endWriters, requireNoPreparedTransaction } from "./writers.ts";

/** Nobody can write meanwhile, so nothing is waited for that does not come at once. */
const BRIEF = "set lock_timeout = '2s'";
/** A side that has lost its standbys or its network never answers, and poolers hold their clients for 30 s. */
const LONGEST_PAUSE_MS = 20_000;

export async function cutOver(run: Run, other: Primary): Promise<void> {
  const { id = "", message = "" } = run.state.cutover ?? {};
  await run.withLinks(other, async (links) => {
    let handover, pausedAt;
    try {
      await rehearse(links);
      const subscriptions = await runningSubscriptions(run.lobby);
      pausedAt = performance.now();
      await run.pauseClients();
      await run.save(
        { stage: "closed", subscriptions },
        `${SHUT}; ${switchSubscriptions(false, among(subscriptions))}`,
      );
      handover = await inTime(takeTheRest(run, links));
    } catch (error) {
      await reopen(run, error);
      // Work that was given up may still be under way, and must end no client of a side that is open again.
      throw error;
    }
    const outcome = `${message}, and writes paused for ${((performance.now() - pausedAt) / 1000).toFixed(2)} s`;
    // Should this fail, it may yet have committed. Only the next run can tell, so this side stays shut until then.
    const turns = [...run.state.turns, Date.now()];
    await run.save({ stage: "yielded", turns, handover, cutover: { id, state: "Done", message: outcome } });
    await handOver(run, lobbyOf(links).to);
  });
}

/** What would fail in the pause fails here, and what the pause reads is in the caches. */
async function rehearse(links: Link[]): Promise<void> {
  for (const { from, to } of links)
    await Promise.all([from.query(BRIEF), to.query(`${BRIEF}; set synchronous_commit = local`)]);
  for (const { from } of links) await requireSameSchema(lobbyOf(links).from, from, "on the live side");
  await allOf(links.map(copyTheRest));
  await readySlots(links);
  await catchUp(slotsOfLinks(links));
  await requireNoPreparedTransaction(lobbyOf(links).from);
}

function inTime<T>(work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const late = new Error(`the last changes were not on the other side within ${LONGEST_PAUSE_MS / 1000} s`);
    const timer = setTimeout(() => reject(late), LONGEST_PAUSE_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Returns once the other side's standbys have all of this side's data. */
async function takeTheRest(run: Run, links: Link[]): Promise<Run["state"]["handover"]> {
  const lobby = lobbyOf(links);
  await endWriters(lobby.from);
  const subscriptions = await moveSubscriptions(links, run.state.subscriptions ?? []);
  await Promise.all([
    requireNoPreparedTransaction(lobby.from),
    requireSameDatabases(run, lobby.from),
    copyRoles(lobby),
  ]);
  await allOf(
    links.map(async (link) => {
      await drain(slotsOfLinks([link]));
      await requireAllPublished(link.from);
      await copyTheRest(link);
    }),
  );
  const slots = await moveSlots(links);
  await lobby.to.query("set synchronous_commit = on");
  return { start: await commitMark(lobby.to), subscriptions, slots };
}

/** Sessions that began while it was shut would stay so, and they go before any client is admitted. */
export async function reopen(run: Run, error: unknown = "the primary or its agent was restarted"): Promise<void> {
  const wasClosed = run.state.stage === "closed";
  const cutover = failure(run.state.cutover?.id ?? "", error);
  await run.save({ stage: "linked", cutover, subscriptions: undefined }, reopening(run.state));
  if (wasClosed) await endWriters(run.lobby);
  run.is("Replicating");
}

/** Opens the other side, and then gives up what only the live side has. */
export async function handOver(run: Run, there?: Session): Promise<void> {
  run.is("Closed", "opening the other side");
  // A run that finds the stage may be seeing a commit that no standby has.
  if (!there) await commitMark(run.lobby);
  await (there ? open(run, there) : inDatabase(await run.findOther(), "postgres", (session) => open(run, session)));
  run.is("Following");
  await endWriters(run.lobby);
  for (const slot of run.state.handover?.slots ?? []) await dropSlot(run.lobby, slot);
  await dropOwnSlots(run.lobby);
  await run.save({ stage: "following", handover: undefined, subscriptions: undefined, start: undefined });
}

async function open({ state }: Run, there: Session): Promise<void> {
  const { handover, subscriptions, comparedOn, ...common } = state;
  const theirs = await readUpgradeState(there);
  if (!theirs || termOf(theirs) >= termOf(state)) return;
  await there.query(`${stateChange({ ...common, stage: "published", start: handover?.start })}; ${OPEN};
    ${switchSubscriptions(false, `starts_with(subname, '${OWN}')`)};
    ${switchSubscriptions(true, among(handover?.subscriptions))}`);
}
