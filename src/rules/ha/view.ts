import type { ArchiveReport } from "../../wire/follow.ts";
import type { Heartbeat } from "../../wire/heartbeat.ts";
import type { Orders } from "../../wire/input.ts";
import type { Lsn, Position } from "../../wire/position.ts";
import type { ClusterRecord, SyncSet } from "../../wire/record.ts";
import type { CatalogLogin, SiteNotice } from "../../wire/site.ts";
import type { StoredState } from "../../wire/stored.ts";
import type { Lineage } from "../../wire/wal.ts";
import type { Step, Task } from "./decision.ts";
import type { Pace } from "./pace.ts";

/** A WAL sender on the primary. */
export interface Sender {
  member: string;
  /** It has sent all that there was to send at least once. */
  streaming: boolean;
  flushed: Lsn;
  replayed: Lsn;
}

/** A server that the other members stream from. */
export interface Feeder {
  position: Position;
  senders: Sender[];
  oldestWal: Lsn;
  /** It has completed a checkpoint on its own timeline. Before that, pg_rewind finds nothing to do. */
  checkpointed: boolean;
  /** Its logical slots of the last few seconds. */
  newSlots?: string[];
}

export interface RunningPrimary extends Feeder {
  state: "primary";
}

/** What is seen besides of a standby that leads a standby cluster. */
export interface Relay extends Omit<Feeder, "position"> {
  /** Each ancestor of its timeline, and where that ends. */
  history: Position[];
  /** Changes with each commit that it replays. */
  lastCommit?: string;
  /** Its last record is the shutdown checkpoint of its source. */
  endsWithShutdown: boolean;
}

export interface RunningStandby {
  state: "standby";
  position: Position;
  /** It has no WAL receiver and cannot get one, so `position` is exact and final. */
  detached: boolean;
  streaming: boolean;
  replayed: Lsn;
  /** Replay has come to the end of its WAL, so Postgres has a WAL receiver or tries to get one. */
  seeksStream?: boolean;
  /** The spool has WAL that is not yet replayed. `position` may lack the last of it. */
  spooled?: boolean;
  relay?: Relay;
}

export type Postgres =
  /** No process is left, and the spool is empty. There is no position without data, or if its WAL cannot be read. */
  | { state: "stopped"; position?: Position; recoversFrom?: Lsn; oldestWal?: Lsn }
  /** It runs, but does not answer queries. A long recovery shows roughly how far it has `replayed` towards `walEnd`. */
  | { state: "starting"; asStandby: boolean; replayed?: Lsn; walEnd?: Position; spooled?: boolean }
  /** `end` is there once a primary has written its shutdown checkpoint. One that `crashed` was serving when its postmaster died. */
  | { state: "stopping"; end?: Position; crashed?: boolean }
  | RunningStandby
  | RunningPrimary;

/** What the looks at a standby have shown of its replay. */
export interface Replay {
  /** Where it was last seen since Postgres started, and when it last advanced. */
  lsn?: Lsn;
  movedAt: number;
  /** The furthest that it has come, and how often Postgres has stopped since. */
  furthest: Lsn;
  setbacks: number;
  /** WAL up to here has been waiting for it since then. */
  goal?: { lsn: Lsn; since: number };
  /** Its data is too old to read, and a failover may have to wait for it. */
  behind: boolean;
}

/** Where a read replica's replay stands, in the run of Postgres that `started`, in relation to the moment `before`. */
export interface ReplayPoint {
  started: number;
  before: string;
  isFuture: boolean;
  hasPassed: boolean;
  isPaused: boolean;
  replayed: Lsn;
  lastCommit?: string;
  /** A transaction that is open there keeps readers from a table. */
  holdsLocks: boolean;
}

/** What one look has shown of the source. */
export interface Sighting {
  systemId: string;
  /** The end of its WAL, and the ancestors of that timeline. */
  position: Position;
  history: Position[];
  writable: boolean;
  /** Absent unless Howdah runs it. */
  site?: SiteNotice;
  /** A restore has begun another history there than this member's data is of. */
  restored?: boolean;
}

export interface SourceKnowledge {
  /** Absent if the last look got no answer. */
  seen?: Sighting;
  /** The last answer, however old. */
  lastSeen?: Sighting;
  /** When the last look began, when the last that was answered did, and when the first of those in a row did. */
  lookedAt: number;
  answeredAt: number;
  answersSince: number;
}

/** What the leader of a standby cluster has found in its copy. */
export interface Inspection {
  /** This image can run the data as a primary. */
  fit: boolean;
  /** As whom members replicate, if not under their own role. */
  login?: CatalogLogin;
  /** The last commit before it was searched for what a promotion would change. */
  searchedAfter?: string;
}

/** The record's ConfigMap. */
export interface RecordObject {
  uid: string;
  version: string;
  record?: ClusterRecord;
  firstMember?: string;
}

export interface ApiKnowledge {
  /** The newest that is known. Absent before the first answer, and while the ConfigMap does not exist. */
  object?: RecordObject;
  /** When the last request began that showed `object` to be current. */
  readAt: number;
  /** Something suggests that `object` is out of date. Nothing is written until a read has settled it. */
  inDoubt: boolean;
  failedAt: number;
  /** The serial of this process's last write, if that succeeded. Then no earlier write can still land. */
  wroteSerial?: number;
}

export interface Peer {
  heartbeat: Heartbeat;
  firstHeardAt: number;
  heardAt: number;
  /** As the primary: when it last showed health. */
  healthyAt: number;
  /** As our standby: when it last had flushed all our WAL, or more of it than before. */
  progressAt: number;
  /** Since it was last heard, its agent has hung up and its node has refused a connection to its Postgres. */
  gone?: boolean;
  /** When its node last refused a connection to its agent, and accepted one to its Postgres. */
  restartingAt?: number;
}

export interface Failure {
  count: number;
  at: number;
  message: string;
}

/** When things last happened, on this process's monotonic clock. What never did is at minus infinity. */
export interface Times {
  /** The process began. */
  born: number;
  /** It began, or woke from a pause or from hibernation. Silence from before then proves nothing about others. */
  awake: number;
  /** It began, or woke from hibernation, with Postgres stopped. */
  coldStart: number;
  /** When it first streamed after that. */
  streamed: number;
  /** The stored epoch, and the stored lead, last changed. */
  epoch: number;
  lead: number;
  /** Postgres entered its present state. */
  postgres: number;
  /** It was first seen running since it last stopped, and first seen to be the primary. */
  started: number;
  promoted: number;
  /** The postmaster answered a fresh connection; WAL, or a file beside it, was flushed. */
  answered: number;
  flushed: number;
  /** The postmaster answered again after a hang, during which nothing could be told about its standbys. */
  recovered: number;
  /** The same for its volume, after a stall. */
  unstalled: number;
  /** As the primary of this epoch: it was certain that nobody had replaced it, by what it knew then. */
  confirmed: number;
  /** This standby streamed or replayed. */
  progress: number;
  /** A checkpoint that we asked for finished. */
  checkpoint: number;
  /** The last task began. */
  task: number;
  /** The checkpointer was seen to work. It is watched only while something waits for it. */
  wrote: number;
  /** A restart order was carried out, or this member's fence was lifted. */
  restart: number;
  /** The operator's input last changed. */
  input: number;
  /** The number of members changed. */
  resized: number;
  /** This member was fenced, or told to rebuild or to restart. */
  ordered: number;
  /** The write Service stopped selecting it. */
  unrouted: number;
  /** A peer's first ballot of an election came. */
  ballot: number;
  /** As the leader of a standby cluster: it got more WAL than ever, or had all that its source has; it replayed a commit. */
  fed: number;
  commit: number;
}

/** An election that standbys opened against a primary. `run` names that primary's agent, as it was last heard. */
export interface Deposal {
  at: number;
  member: string;
  run: string | undefined;
}

/** All that one member knows. Every rule is a pure function of this. */
export interface View {
  self: string;
  /** Names this process, so that clock readings of an earlier one are not mistaken for its own. */
  run: string;
  now: number;
  orders: Orders;
  stored: StoredState;
  postgres: Postgres;
  replay: Replay;
  replayPoint?: ReplayPoint;
  /** As the primary: how fast each standby replays. */
  paces: ReadonlyMap<string, Pace>;
  /** Of the data directory, if there is one. */
  systemId?: string;
  api: ApiKnowledge;
  /** Whom the write Service selects. */
  route?: { member: string; version: string; seenAt: number };
  peers: ReadonlyMap<string, Peer>;
  source: SourceKnowledge;
  /** Of its own WAL, as last seen while it led a standby cluster. A Postgres that has stopped does not show it. */
  lineage?: Lineage;
  /** Set if the source has a repository to read from. */
  archive?: ArchiveReport;
  inspection?: Inspection;
  /** The data of a promoted cluster has been prepared in this epoch. Done offline, that left its WAL as given here. */
  prepared?: { lineage?: Lineage; end?: Position };
  /** Slow work that goes on beside the loop. */
  task?: Task["kind"];
  /** How long the last checkpoint that we asked for took, and the one just before it. With none, that is infinite. */
  checkpoints: { lastMs: number; previousMs: number };
  /** Every WAL sender obeys `sync`, and `floor` was taken afterwards. */
  confirmed?: { sync: SyncSet; floor: Position };
  /** Postgres was started with WAL up to here that too few standbys are known to have. */
  unacknowledged?: Lsn;
  /** This image is not known to sort text as the data does, so a client could read or write an index wrongly. */
  sortingInDoubt?: boolean;
  /** As a standby: the primary's logical slots that would go on here, if any would. */
  twins?: string[];
  failures: Partial<Record<(Step | Task)["kind"], Failure>>;
  /** It was restarted in this epoch for not streaming, and has not streamed since. */
  restartedWhileStuck: boolean;
  /** As the leader of a standby cluster, it last stopped Postgres because the source had outrun it. */
  stoppedAsOutrun: boolean;
  /** Those of the last minute. */
  deposals: Deposal[];
  /** Since when the pod is being shut down. */
  leavingSince?: number;
  times: Times;
}
