// Connects a member to the API server and to its peers, and folds what comes from them into its view.
import { reachable } from "../rules/ha/members.ts";
import { heartbeatOf, isNews, peersToHear, wantsRead } from "../rules/ha/outputs.ts";
import { primaryToKnockAt } from "../rules/ha/suspicion.ts";
import type { KubeClient } from "../drivers/kubernetes/client.ts";
import type { Dialler } from "../drivers/system/dialler.ts";
import { isRefused, knock } from "../drivers/system/ports.ts";
import type { Heartbeat } from "../wire/heartbeat.ts";
import type { AgentInput } from "../wire/input.ts";
import { ports } from "../wire/pod.ts";
import { FailoverCheck } from "./api/failover-check.ts";
import type { InputWatch } from "./api/input.ts";
import { RecordClient } from "./api/record.ts";
import { Reports } from "./api/reports.ts";
import { Router } from "./api/route.ts";
import type { Identity } from "./identity.ts";
import type { Member } from "./member.ts";
import { Broadcast, type Callers } from "./peers/broadcast.ts";
import { Poolers } from "./peers/poolers.ts";
import { subscribeToPeers } from "./peers/subscriptions.ts";

export interface Outside {
  identity: Identity;
  client: KubeClient;
  inputs: InputWatch;
}

export interface LinkHooks {
  onNews: () => void;
  /** The primary has sent a heartbeat with no news in it. */
  onPrimaryBeat: () => void;
  archived: () => Heartbeat["archived"];
  onAssignment: Callers["onAssignment"];
}

export class Links {
  readonly record: RecordClient;
  readonly router: Router;
  readonly reports: Reports;
  readonly poolers: Poolers;
  readonly failoverCheck: FailoverCheck;

  readonly #member: Member;
  readonly #onNews: () => void;
  readonly #onPrimaryBeat: () => void;
  readonly #broadcast: Broadcast;
  readonly #subscriptions: Dialler;
  readonly #archived: () => Heartbeat["archived"];
  #sent: Heartbeat | undefined;

  constructor(
    { identity, client, inputs }: Outside,
    member: Member,
    { onNews, onPrimaryBeat, archived, onAssignment }: LinkHooks,
  ) {
    this.#onPrimaryBeat = onPrimaryBeat;
    this.#archived = archived;
    this.#member = member;
    this.#onNews = onNews;
    const { observer, input } = member;
    this.poolers = new Poolers(member);
    this.#broadcast = new Broadcast(
      ports.peers,
      input.tls,
      () => ({ ...heartbeatOf(member.view), logicalSlots: member.logicalSlots }),
      { onPooler: (socket) => this.poolers.attend(socket), onAssignment },
    );
    this.#subscriptions = subscribeToPeers(
      ports.peers,
      input.tls,
      (heartbeat) => this.#hear(heartbeat),
      (address) => void this.#knock(address),
    );
    observer.listening();

    const onReconnect = (): void => {
      for (const watch of [inputs.watch, this.record.watch, this.router, this.reports.watch]) watch.restart();
    };
    this.record = new RecordClient(client, identity, observer, { onNews, onReconnect });
    this.reports = new Reports(client, identity, (addresses) => this.#update(member.input, addresses));
    this.router = new Router(client, identity, (route) => {
      observer.route(route);
      onNews();
    });
    this.failoverCheck = new FailoverCheck(client, identity, () => member.view, onNews);
    inputs.onChange = (next) => this.#update(next, this.reports.addresses);
    this.#update(inputs.latest ?? input, {});
  }

  /** Says what is new, or all the same if `due`, and asks what is in doubt. */
  exchange(due = false): void {
    this.router.answerFor(this.#member.standing.service);
    const { view, walRooms, logicalSlots } = this.#member;
    const heartbeat = { ...heartbeatOf(view), archived: this.#archived(), walRoom: walRooms.own, logicalSlots };
    const news = isNews(heartbeat, this.#sent);
    if (due || news) this.#broadcast.send((this.#sent = heartbeat));
    this.poolers.announce();
    if (wantsRead(view)) void this.record.read();
    if (due) this.failoverCheck.runIfDue(view);
    // A new record may name other members.
    if (news) this.#subscribe();
  }

  #subscribe(): void {
    const { view, addresses } = this.#member;
    this.#subscriptions.keep(peersToHear(view).flatMap((name) => addresses[name] ?? []));
  }

  #hear(heartbeat: Heartbeat): void {
    const { observer, view } = this.#member;
    if (heartbeat.member === view.self) return;
    const news = isNews(heartbeat, reachable(view, heartbeat.member)?.heartbeat);
    observer.heartbeat(heartbeat);
    if (news) this.#onNews();
    else if (heartbeat.member === view.stored.upstream) this.#onPrimaryBeat();
  }

  /** Postgres outlives its agent, so a primary whose agent has hung up is gone only if its Postgres is too. */
  async #knock(address: string): Promise<void> {
    const { observer, view, addresses } = this.#member;
    const [primary, beganAt] = [primaryToKnockAt(view), view.now];
    if (primary === undefined || addresses[primary] !== address) return;
    const postgres = await knock(address, ports.postgres);
    // An agent that hangs, or whose node is frozen, still has its connections accepted.
    if (postgres === "silent" || (postgres === "accepted" && !(await isRefused(address, ports.peers)))) return;
    observer.knocked(primary, beganAt, postgres);
    if (postgres === "refused") this.#onNews();
  }

  #update(input: AgentInput, addresses: Record<string, string>): void {
    const member = this.#member;
    const before = { input: member.input, addresses: JSON.stringify(member.addresses) };
    if (JSON.stringify(input.tls) !== JSON.stringify(before.input.tls)) {
      this.#broadcast.renew(input.tls);
      this.#subscriptions.renew(input.tls);
    }
    member.update(input, addresses);
    this.#subscribe();
    if (input !== before.input || JSON.stringify(member.addresses) !== before.addresses) this.#onNews();
  }
}
