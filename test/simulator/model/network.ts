import type { World } from "./world.ts";

/** The API server's name on the network. */
export const API = "api";

export type Traffic = "heartbeats" | "wal" | "requests" | "watches";

/** What a fault does to the packets that it matches. */
export interface Impairment {
  matches: (from: string, to: string, traffic: Traffic) => boolean;
  /** Without this, nothing gets through. With it, packets are delayed by up to so much, and some are lost. */
  slowMs?: number;
}

export class Network {
  readonly #world: World;
  #impairments: Impairment[] = [];
  #stalled: (() => void)[] = [];

  constructor(world: World) {
    this.#world = world;
  }

  /** Returns the function that heals it. */
  impair(impairment: Impairment): () => void {
    this.#impairments.push(impairment);
    return () => {
      this.#impairments = this.#impairments.filter((other) => other !== impairment);
      for (const retry of this.#stalled.splice(0)) retry();
    };
  }

  /** How long a packet takes now. One that does not get through takes for ever. */
  latency(from: string, to: string, traffic: Traffic): number {
    const { random } = this.#world;
    let latency = random.delay(0.2, 8);
    for (const { matches, slowMs } of this.#impairments) {
      if (matches(from, to, traffic)) latency += slowMs === undefined ? Infinity : random.next() * slowMs;
    }
    return latency;
  }

  connects(a: string, b: string, traffic: Traffic): boolean {
    for (const { matches, slowMs } of this.#impairments) {
      if (slowMs === undefined && (matches(a, b, traffic) || matches(b, a, traffic))) return false;
    }
    return true;
  }

  /** As over TCP: what cannot get through now does when the network heals. */
  send(from: string, to: string, traffic: Traffic, deliverAfter: (latency: number) => void) {
    const latency = this.latency(from, to, traffic);
    if (latency < Infinity) deliverAfter(latency);
    else this.#stalled.push(() => this.send(from, to, traffic, deliverAfter));
  }
}
