// What a command that stays on the screen shows, time after time.
import { setTimeout as sleep } from "node:timers/promises";
import { reworded } from "./session.ts";
import { printable } from "./terminal.ts";

/** Never ends. Through an outage it gives the last reading again, with the `trouble`. */
export async function* refreshed<T>(
  first: T,
  read: () => Promise<T>,
  { everyMs, server }: { everyMs: number; server: string },
): AsyncGenerator<{ seen: T; trouble?: string }> {
  let seen = first;
  let trouble: string | undefined;
  for (;;) {
    yield { seen, trouble };
    await sleep(everyMs);
    try {
      seen = await read();
      trouble = undefined;
    } catch (error) {
      trouble = printable(`This is out of date. ${(reworded(error, server) as Error).message}`);
    }
  }
}
