// A pooler's connections to the members' agents.
import { connect, createSecureContext, type SecureContext, type TLSSocket } from "node:tls";
import { decode } from "../wire/codec.ts";
import type { TlsInput } from "../wire/input.ts";
import { onLines } from "../drivers/system/lines.ts";
import { log } from "../drivers/system/log.ts";
import { MEMBER_IDENTITY, ports } from "../wire/pod.ts";
import { CALL_INTERVAL_MS, CALL_SILENCE_MS, notice, type Call, type Notice } from "../wire/pooler.ts";

const REDIAL_MS = 250;

export class Members {
  readonly #onNotice: (address: string, notice: Notice) => void;
  readonly #sockets = new Map<string, TLSSocket>();
  #context: SecureContext | undefined;
  #call: Call;

  constructor(pod: string, onNotice: (address: string, notice: Notice) => void) {
    this.#call = { format: 1, pod };
    this.#onNotice = onNotice;
    setInterval(() => this.#callAll(), CALL_INTERVAL_MS);
  }

  renew({ ca, certificate, key }: TlsInput): void {
    this.#context = createSecureContext({ ca, cert: certificate, key });
  }

  keep(addresses: string[]): void {
    for (const [address, socket] of this.#sockets) {
      if (addresses.includes(address)) continue;
      this.#sockets.delete(address);
      socket.destroy();
    }
    for (const address of addresses) if (!this.#sockets.has(address)) this.#dial(address);
  }

  sayDrained(pause: string): void {
    if (this.#call.drained === pause) return;
    this.#call = { ...this.#call, drained: pause };
    this.#callAll();
  }

  #callAll(): void {
    for (const socket of this.#sockets.values()) this.#callOn(socket);
  }

  #callOn(socket: TLSSocket): void {
    if (socket.authorized && socket.writable) socket.write(`${JSON.stringify(this.#call)}\n`);
  }

  #dial(host: string, lastError?: string): void {
    const socket = connect({ host, port: ports.peers, servername: MEMBER_IDENTITY, secureContext: this.#context });
    this.#sockets.set(host, socket.setNoDelay());
    const silence = setTimeout(() => socket.destroy(new Error("it is silent")), CALL_SILENCE_MS);
    socket.on("secureConnect", () => this.#callOn(socket));
    socket.on("error", ({ message }: Error) => {
      if (message !== lastError) log.warn(`the member at ${host} cannot be heard: ${message}`);
      lastError = message;
    });
    onLines(socket, (line) => {
      const heard = decode(notice, line);
      if (!heard.ok) return;
      silence.refresh();
      lastError = undefined;
      this.#onNotice(host, heard.value);
    });
    socket.on("close", () => {
      clearTimeout(silence);
      setTimeout(() => this.#sockets.get(host) === socket && this.#dial(host, lastError), REDIAL_MS);
    });
  }
}
