import { connect, createSecureContext, type SecureContext, type TLSSocket } from "node:tls";
import { decode } from "../../wire/codec.ts";
import { heartbeat, type Heartbeat } from "../../wire/heartbeat.ts";
import type { TlsInput } from "../../wire/input.ts";
import { onLines } from "../../drivers/system/lines.ts";
import { MEMBER_IDENTITY } from "../../wire/pod.ts";
import { warn } from "../log.ts";
import { credentialsOf } from "./broadcast.ts";

/** After a partition, a new connection works sooner than TCP's backed-off retransmission does. */
const SILENCE_MS = 2000;
const REDIAL_MS = 100;

/** Listens to the heartbeats at each address. A heartbeat names its sender, so an address that was reused does no harm. */
export class Subscriptions {
  readonly #port: number;
  readonly #onHeartbeat: (heartbeat: Heartbeat) => void;
  /** An address has no socket while it waits to be dialled again. */
  readonly #sockets = new Map<string, TLSSocket | undefined>();
  #context: SecureContext;

  constructor(port: number, tls: TlsInput, onHeartbeat: (heartbeat: Heartbeat) => void) {
    this.#port = port;
    this.#onHeartbeat = onHeartbeat;
    this.#context = createSecureContext(credentialsOf(tls));
  }

  renew(tls: TlsInput): void {
    this.#context = createSecureContext(credentialsOf(tls));
  }

  keep(addresses: string[]): void {
    for (const [address, socket] of this.#sockets) {
      if (addresses.includes(address)) continue;
      this.#sockets.delete(address);
      socket?.destroy();
    }
    for (const address of addresses) if (!this.#sockets.has(address)) this.#dial(address, 0);
  }

  #dial(host: string, failures: number): void {
    const socket = connect({ host, port: this.#port, servername: MEMBER_IDENTITY, secureContext: this.#context });
    this.#sockets.set(host, socket);
    socket.setTimeout(SILENCE_MS, () => socket.destroy());
    socket.on("error", (error) => warn(`the peer at ${host} cannot be heard`, error));
    onLines(socket, (line) => {
      failures = 0;
      this.#receive(line);
    });
    socket.on("close", () => {
      if (this.#sockets.get(host) !== socket) return;
      this.#sockets.set(host, undefined);
      const redial = (): void => {
        if (this.#sockets.has(host) && !this.#sockets.get(host)) this.#dial(host, failures + 1);
      };
      setTimeout(redial, failures < 30 ? REDIAL_MS : 5 * REDIAL_MS);
    });
  }

  #receive(line: string): void {
    const decoded = decode(heartbeat, line);
    if (decoded.ok) this.#onHeartbeat(decoded.value);
    else warn(`a heartbeat is ignored, because ${decoded.error}`);
  }
}
