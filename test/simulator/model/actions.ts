// What each step and task does to the model. Each returns why it failed, if it did.
import type { Step, Task } from "../../../src/rules/ha/decision.ts";
import type { RecordObject } from "../../../src/rules/ha/view.ts";
import type { ClusterRecord, SyncSet } from "../../../src/wire/record.ts";
import { SOURCE, type StoredState } from "../../../src/wire/stored.ts";
import type { Agent } from "./agent.ts";
import { Server } from "./postgres.ts";
import { Stream } from "./replication.ts";
import { until, type Routine } from "./scheduler.ts";
import { historyOf, positionOf, RECORD_BYTES, upTo } from "./wal.ts";

type Outcome = Routine<string | undefined>;

/** `basis` is the record as it was known at the decision. A swap on any later version would undo others' writes. */
export function* carryOut(agent: Agent, step: Step, basis: RecordObject | undefined): Outcome {
  const { member, world } = agent;
  const { server } = member;
  switch (step.kind) {
    case "store":
      yield* store(agent, step.change);
      break;
    case "write":
      return yield* write(agent, step.record, basis!);
    case "route":
      return yield* route(agent, step.version);
    case "start":
      yield* flush(agent);
      if (server || !member.data || member.stored.repair)
        world.fail("rules", `${member.name} started what cannot start`);
      member.server = new Server(member, member.data!, step.as !== "primary");
      break;
    case "promote":
      server?.promote(step.timeline);
      yield 2;
      break;
    case "shutDown":
      server?.signal(() => server.shutDown(step.spare));
      agent.stopping = server;
      yield 2;
      break;
    case "kill":
      server?.kill();
      yield world.random.delay(2, 30);
      yield* until(() => !member.server);
      break;
    case "exit":
      member.killAgent();
      member.startAgentAfter(world.random.delay(500, 6000));
      break;
    case "cancelTask":
      break;
  }
  return undefined;
}

export function* perform(agent: Agent, task: Task, before: StoredState): Outcome {
  const { member } = agent;
  switch (task.kind) {
    case "initdb": {
      yield 100;
      const flushed = { branch: { timeline: 1 }, lsn: RECORD_BYTES };
      member.data = { systemId: `system-${agent.world.now}`, flushed, oldestWal: 0, checkpointedTimeline: 1 };
      yield* store(agent, { repair: undefined });
      return undefined;
    }
    case "clone":
    case "rewind":
      return yield* copy(agent, task, before);
    case "prepare":
      return yield* prepare(agent, task);
    case "samplePrimary": {
      yield 5;
      const source = connect(agent, task.source);
      if (!source || !feeds(source)) return `${task.source} does not lead`;
      const end = positionOf(source.data.flushed);
      if (end.timeline !== task.timeline) return `${task.source} is on another timeline`;
      yield* store(agent, { probation: { timeline: task.timeline, until: end } });
      return undefined;
    }
    case "spool":
      return yield* spool(agent, task.source);
    case "cut":
      return "no read replica is simulated";
    case "checkpoint":
      return yield* checkpoint(agent);
    case "confirmSync":
      return yield* confirmSync(agent, task.sync, task.fromNone);
  }
}

function* flush({ member, world }: Agent): Routine {
  yield world.random.delay(1, 20);
  while (member.disk.isShut) yield (resume) => member.disk.pass(resume);
}

export function* store(agent: Agent, change: Partial<StoredState>): Routine {
  const { member, world } = agent;
  yield* flush(agent);
  const before = member.stored;
  member.stored = { ...before, ...change };
  world.safety.stored(member, before);
  yield 1;
  member.server?.reload();
  agent.observer.stored(member.stored);
}

function* write(agent: Agent, record: ClusterRecord, expected: RecordObject): Outcome {
  const { member, world, observer } = agent;
  const landed = world.safety.writing(agent, record);
  const beganAt = agent.clock();
  observer.recordWriting();
  const result = yield* world.api.request(member, true, () => {
    const before = world.api.object?.record;
    const object = world.api.swap(expected, record);
    if (object) landed(before);
    return object;
  });
  if (!result) observer.apiFailed();
  else if (result.answer) observer.recordWritten(result.answer, beganAt);
  else observer.recordConflict();
  return result ? undefined : "the API server did not answer";
}

function* route({ member, world, observer }: Agent, version: string): Outcome {
  const result = yield* world.api.request(member, true, () => world.api.moveRoute(member.name, version));
  if (!result) return "the API server did not answer";
  if (Number(result.answer.version) >= Number(observer.view().route?.version)) observer.route(result.answer);
  return undefined;
}

export function connect({ member }: Agent, name: string): Server | undefined {
  const server = member.serverAt(name);
  return server?.answers && member.reaches(server.member) ? server : undefined;
}

const feeds = ({ state, member }: Server) => state === "primary" || member.relays;

function* prepare(agent: Agent, { offline, timeline }: Extract<Task, { kind: "prepare" }>): Outcome {
  const { member, world, observer } = agent;
  yield world.random.delay(10, offline ? 1500 : 50);
  yield* flush(agent);
  if (!offline) return member.server?.state === "primary" ? void observer.prepared({}) : "Postgres stopped";

  const data = member.data!;
  if (member.server || data.consistentAt) world.fail("rules", `${member.name} prepared what cannot be promoted`);
  data.flushed = { branch: { timeline, from: data.flushed }, lsn: data.flushed.lsn + RECORD_BYTES };
  [data.replayed, data.checkpointedTimeline] = [undefined, timeline];
  yield world.random.delay(10, 300);
  observer.prepared({ lineage: { timeline, history: historyOf(data.flushed) }, end: positionOf(data.flushed) });
  return undefined;
}

function* copy(agent: Agent, task: Extract<Task, { kind: "clone" | "rewind" }>, before: StoredState): Outcome {
  const { member, world } = agent;
  if (member.server) world.fail("rules", `${member.name} began a ${task.kind} under a running Postgres`);
  if (task.drops) {
    yield world.random.delay(10, 500);
    member.kept.push({ from: task.drops.from.lsn, to: member.data!.flushed });
    yield* store(agent, task.before);
  }
  const primary = connect(agent, task.source);
  const isOnTimeline = primary?.data.flushed.branch.timeline === task.before.probation?.timeline;
  const isCheckpointed =
    task.kind === "clone" || primary?.data.checkpointedTimeline === task.before.probation?.timeline;
  if (!primary || !isOnTimeline || !(task.source === SOURCE ? isCheckpointed : feeds(primary))) {
    yield* store(agent, { repair: before.repair, probation: before.probation, rebuilding: before.rebuilding });
    return `${task.source} does not lead`;
  }
  if (task.kind === "clone") [member.data, world.clones] = [undefined, world.clones + 1];
  const source = connect(agent, task.from ?? task.source);
  if (!source || source.data.flushed.branch.timeline !== primary.data.flushed.branch.timeline) {
    return `${task.from} is not on the primary's timeline`;
  }

  // Before the first checkpoint of a timeline, pg_rewind finds nothing to do.
  const { flushed, checkpointedTimeline, systemId } = source.data;
  const copies = task.kind === "clone" || checkpointedTimeline === flushed.branch.timeline;
  yield world.random.delay(100, 2500);
  yield* flush(agent);
  if (connect(agent, task.from ?? task.source) !== source) return `${task.from ?? task.source} went away`;
  if (copies) {
    // The copy's WAL may end before its files do, and a clone may be as old as a backup.
    const age = task.kind === "clone" && world.random.chance(0.3) ? world.random.below(30) * RECORD_BYTES : 0;
    const start = upTo(flushed, Math.max(RECORD_BYTES, source.data.oldestWal, flushed.lsn - age));
    const consistentAt = age > 0 ? start : source.data.flushed;
    const end = world.random.chance(0.5) ? consistentAt : start;
    member.data = { systemId, flushed: end, consistentAt, oldestWal: 0, checkpointedTimeline };
  }
  yield* store(agent, { repair: undefined });
  return undefined;
}

function* spool(agent: Agent, name: string): Outcome {
  const { server } = agent.member;
  yield agent.world.random.delay(5, 80);
  yield* flush(agent);
  if (!server || server !== agent.member.server) return undefined;
  if (agent.member.noSpool.isShut) return "the volume has no room";
  const source = connect(agent, name);
  if (source) Stream.open(source, server, "spooler");
  yield* until(() => !server.spooler);
  return server === agent.member.server ? `${name} sends no WAL` : undefined;
}

function* checkpoint(agent: Agent): Outcome {
  const { member, world } = agent;
  const { server } = member;
  yield world.random.delay(10, 400);
  yield* flush(agent);
  yield* until(() => !server?.process.alive || server.process.runs);
  if (!server?.process.alive || !feeds(server)) return "Postgres stopped";
  server.data.checkpointedTimeline = server.data.flushed.branch.timeline;
  return undefined;
}

function* confirmSync(agent: Agent, sync: SyncSet, fromNone: boolean): Outcome {
  const { server } = agent.member;
  if (!server) return "Postgres stopped";
  const isOver = () => !server.process.alive || server.configured.sync !== sync;
  const obeyed = () =>
    server.senders.every((stream) => stream.sync === sync) && (!fromNone || server.backendSync === sync);
  yield 3;
  yield* until(() => isOver() || (server.process.runs && obeyed()));
  if (server.state !== "primary" || !server.process.alive) return "Postgres stopped";
  agent.observer.syncConfirmed(sync, positionOf(server.data.flushed));
  return undefined;
}
