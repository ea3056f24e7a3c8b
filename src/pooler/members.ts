// A pooler's connections to the members' agents.
import type { TLSSocket } from "node:tls";
import { Dialler } from "../drivers/system/dialler.ts";
import { decode } from "../wire/codec.ts";
import type { TlsInput } from "../wire/input.ts";
import { MEMBER_IDENTITY, ports } from "../wire/pod.ts";
import { CALL_INTERVAL_MS, CALL_SILENCE_MS, notice, type Call, type Notice } from "../wire/pooler.ts";

const REDIAL_MS = 250;

export class Members {
  readonly dialler: Dialler;

  #call: Call;

  constructor(pod: string, tls: TlsInput, onNotice: (address: string, notice: Notice) => void) {
    this.#call = { format: 1, pod };
    this.dialler = new Dialler(tls, {
      port: ports.peers,
      servername: MEMBER_IDENTITY,
      silenceMs: CALL_SILENCE_MS,
      redial: () => REDIAL_MS,
      onConnect: (socket) => this.#callOn(socket),
      onLine: (line, address) => {
        const heard = decode(notice, line);
        if (heard.ok) onNotice(address, heard.value);
      },
    });
    setInterval(() => this.#callAll(), CALL_INTERVAL_MS);
  }

  sayDrained(pause: string): void {
    if (this.#call.drained === pause) return;
    this.#call = { ...this.#call, drained: pause };
    this.#callAll();
  }

  #callAll(): void {
    for (const socket of this.dialler.sockets) this.#callOn(socket);
  }

  #callOn(socket: TLSSocket): void {
    if (socket.writable) socket.write(`${JSON.stringify(this.#call)}\n`);
  }
}
