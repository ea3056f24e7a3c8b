// This member's own side of the world: its stored state, its input and its Postgres, kept in step with each other.
import { randomUUID } from "node:crypto";
import { mutex } from "../drivers/system/mutex.ts";
import { Observer } from "../rules/ha/observer.ts";
import { admitsClients, peersToHear } from "../rules/ha/outputs.ts";
import type { View } from "../rules/ha/view.ts";
import { readerOf } from "../drivers/postgres/compatibility/facts.ts";
import type { Installation } from "../drivers/postgres/installation.ts";
import { useMajor } from "../drivers/postgres/process/majors.ts";
import { Server, type Start } from "../drivers/postgres/process/server.ts";
import { SortingCheck } from "../drivers/postgres/sorting/check.ts";
import type { Source } from "../drivers/postgres/replication/source.ts";
import { forLogicalSlots } from "../drivers/postgres/twins/configuration.ts";
import { logicalSlotsOnDisk } from "../drivers/postgres/twins/marks.ts";
import type { WalRooms } from "../drivers/postgres/wal/room.ts";
import type { AgentInput } from "../wire/input.ts";
import { oneAtATime } from "../drivers/system/one-at-a-time.ts";
import type { StoredState } from "../wire/stored.ts";
import { ProvenUserConfig } from "./user-config.ts";
import { CommitGuard } from "./commit-guard.ts";
import { warn } from "../drivers/system/log.ts";
import { ServerLog } from "./server-log.ts";
import { Settings } from "./settings.ts";
import { ArchiveWatch } from "./standby-cluster/archive.ts";
import { SourceWatch } from "./standby-cluster/watch.ts";
import { readIncarnation } from "../drivers/pgbackrest/incarnation.ts";
import { readRecoveryNeeds } from "../drivers/postgres/data/control.ts";
import { UnacknowledgedMark } from "./unacknowledged-mark.ts";
import { volumesOf } from "./volume/disk-use.ts";
import { CacheWriter, saveState } from "./volume/files.ts";
import { releaseReserveIfFull } from "./volume/reserve.ts";
import { standingOf, type Standing } from "../rules/sides/standing.ts";
import type { UpgradeReport } from "../wire/sides.ts";

export interface Beginning {
  name: string;
  installation: Installation;
  input: AgentInput;
  stored: StoredState;
  addresses: Record<string, string>;
}

export class Member {
  readonly installation: Installation;
  readonly observer: Observer;
  readonly server: Server;
  readonly userConfig: ProvenUserConfig;
  readonly commitGuard: CommitGuard;
  readonly sorting: SortingCheck;
  readonly sourceWatch: SourceWatch;
  /** As Postgres was last configured. The view may be ahead of that. */
  admitsClients = false;
  input: AgentInput;
  addresses: Record<string, string>;
  walRooms: WalRooms = {};
  /** How many it has, twins included. */
  logicalSlots = 0;
  /** What it last read of an online upgrade in its own data. */
  upgradeReport: UpgradeReport | undefined;

  readonly #archiveWatch: ArchiveWatch;
  readonly #settings: Settings;
  readonly #unacknowledged: UnacknowledgedMark;
  readonly #log: ServerLog;
  readonly #onNews: () => void;
  readonly #cache = new CacheWriter();
  #scriptRole: string | undefined;
  readonly #inTurn = mutex();

  /** `onNews` is called when there may be something new to decide. */
  constructor({ name, installation, input, stored, addresses }: Beginning, onNews: () => void) {
    this.installation = installation;
    this.input = input;
    this.addresses = addresses;
    this.#onNews = onNews;
    const run = randomUUID().slice(0, 8);
    this.#unacknowledged = new UnacknowledgedMark(installation);
    const known = { self: name, run, orders: input.orders, stored, unacknowledged: this.#unacknowledged.lsn };
    this.observer = new Observer(known, () => performance.now());
    this.sourceWatch = new SourceWatch(this.observer, onNews);
    this.#archiveWatch = new ArchiveWatch(installation, this.observer, onNews);
    this.commitGuard = new CommitGuard(installation);
    this.sorting = new SortingCheck(installation, warn);
    this.userConfig = new ProvenUserConfig(installation);
    this.#log = new ServerLog(installation);
    this.server = new Server(installation, {
      warn,
      onStir: onNews,
      onState: () => {
        const { state, systemId } = this.server;
        const changed = state.state !== this.view.postgres.state;
        this.observer.postgres(state, systemId, this.#log.lastError);
        if (changed) onNews();
      },
      onShortPromotion: () => this.store({ repair: "clone" }),
    });
    this.#settings = new Settings(installation, this.server);
  }

  get view(): Readonly<View> {
    return this.observer.view();
  }

  get standing(): Standing {
    return standingOf(this.input, this.upgradeReport);
  }

  /** Finds out what runs, and what is on the volume. */
  async open(): Promise<void> {
    await this.server.adopt();
    this.logicalSlots = (await logicalSlotsOnDisk(this.installation)).length;
    await Promise.all([
      this.#log.follow(),
      this.userConfig.load(this.input.postgres),
      this.commitGuard.load(),
      this.readIncarnation(),
    ]);
    if (this.server.isAlive && this.view.stored.record?.standby)
      this.#settings.startWith((await readRecoveryNeeds(this.installation)).limits);
    if (!this.server.isAlive) await this.reviewSorting();
    this.configure();
    this.#cache.keep(this.input, this.addresses);
  }

  async readIncarnation(): Promise<void> {
    const { systemId } = this.server;
    const read = systemId === undefined ? undefined : readIncarnation(this.installation.data, systemId);
    this.sourceWatch.incarnation = (await read?.catch((error: unknown) => warn("its incarnation is unknown", error)))
      ?.id;
  }

  update(input: AgentInput, addresses: Record<string, string>): void {
    this.input = input;
    this.#takeOrders();
    // A report may be missing only because its ConfigMap was made anew.
    const peers = peersToHear(this.view);
    const remembered = Object.entries(this.addresses).filter(([name]) => peers.includes(name));
    this.addresses = { ...Object.fromEntries(remembered), ...addresses };
    this.#cache.keep(input, this.addresses);
  }

  /** A member whose image sorts differently fences itself: it keeps Postgres stopped, and votes but does not stand. */
  #takeOrders(): void {
    const { orders } = this.input;
    const fenced = [...(orders.fenced ?? []), this.view.self];
    this.observer.sortingChecked(!this.sorting.admitsClients);
    this.observer.orders(this.sorting.mismatch === undefined ? orders : { ...orders, fenced });
  }

  /** For data that Postgres has not yet run on in this container. */
  async reviewSorting(): Promise<void> {
    const { major = this.input.postgres.version } = this.server;
    useMajor(major);
    await this.sorting.review(major);
    this.#takeOrders();
  }

  async confirmSorting(): Promise<void> {
    const wasInDoubt = this.view.sortingInDoubt;
    await this.sorting.confirm(readerOf(this.installation), this.server.major ?? 0).finally(() => {
      this.#takeOrders();
      this.configure();
      if (this.view.sortingInDoubt !== wasInDoubt) this.#onNews();
    });
  }

  /** Cheap, when nothing has changed. */
  configure(): void {
    const { view, input, addresses, walRooms } = this;
    const major = this.server.major ?? input.postgres.version;
    useMajor(major);
    this.#unacknowledged.keep(view.unacknowledged);
    const userConfig = this.commitGuard.addTo(this.userConfig.current, major);
    this.sourceWatch.reconcile(input.follow?.source);
    this.#archiveWatch.reconcile(input.follow);
    this.installation.peerLogin = view.stored.record?.standby?.login;
    this.admitsClients = admitsClients(view);
    this.#settings.apply({
      source: this.sourceWatch.source,
      incarnation: this.sourceWatch.incarnation,
      view,
      input,
      addresses,
      walRooms,
      scriptRole: this.#scriptRole,
      isShut: this.standing.holdsClientsBack,
      userConfig: userConfig && this.logicalSlots > 0 ? forLogicalSlots(userConfig, major) : userConfig,
    });
  }

  /** Lets the agent log in as a script's role, until it is called again. */
  readonly admit = (role: string | undefined): void => {
    this.#scriptRole = role;
    this.configure();
  };

  /** The disk first, then the view and Postgres together. */
  store(change: Partial<StoredState>): Promise<void> {
    return this.#inTurn(async () => {
      const next = { ...this.view.stored, ...change };
      await saveState(next);
      this.observer.stored(next);
      this.configure();
    });
  }

  readonly reviewUserConfig = oneAtATime(async () => {
    const { major, systemId } = this.server;
    if (major === undefined || systemId === undefined || this.view.stored.repair) return;
    await this.userConfig.review(this.input.postgres, major);
    this.configure();
  });

  async start({ as, position }: Pick<Start, "as" | "position">): Promise<void> {
    await this.makeRoom();
    await this.reviewUserConfig();
    if (!this.userConfig.current) {
      throw new Error(
        `its configuration is refused: ${this.userConfig.refusalOf(this.input.postgres) ?? "not yet tried"}`,
      );
    }
    await this.commitGuard.prove(this.server.major ?? this.input.postgres.version);
    this.#log.lastError = undefined;
    await this.server.start({
      as,
      position,
      log: this.#log.path,
      prepare: ({ limits }) => {
        this.#settings.startWith(as === "primary" ? {} : limits);
        this.configure();
      },
    });
  }

  async makeRoom(): Promise<void> {
    for (const volume of volumesOf(this.installation)) await releaseReserveIfFull(volume);
  }

  source(member: string): Source {
    const address = this.addresses[member];
    if (!address) throw new Error(`the address of ${member} is not known`);
    return { member, address };
  }
}
