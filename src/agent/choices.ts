// The user's parameters and HBA rules come into force only once the real binary has accepted them.
import { join } from "node:path";
import * as z from "zod/mini";
import { objectionTo, parametersFor, renderHba, type Choices } from "../postgres/configuration.ts";
import { textOf, writeDurably } from "../postgres/files.ts";
import type { Installation } from "../postgres/installation.ts";
import { tryConfiguration } from "../postgres/trial.ts";
import { decode } from "../wire/codec.ts";
import { warn } from "./log.ts";

const lastGood = z.object({
  format: z.literal(1),
  parameters: z.record(z.string(), z.string()),
  hba: z.array(z.string()),
});

/** In case the cause was a passing one, such as a lack of memory. */
const RETRY_MS = 60_000;

const keyOf = ({ parameters, hba }: Choices): string => JSON.stringify([parameters, hba]);

export class ProvenChoices {
  /** The last that passed. There are none until a first set has. */
  current: Choices | undefined;

  readonly #installation: Installation;
  #refused: { key: string; why: string; at: number } | undefined;

  constructor(installation: Installation) {
    this.#installation = installation;
  }

  /** In the data directory, so that a clone starts on its source's even while the newest are refused. */
  get #file(): string {
    return join(this.#installation.data, "howdah.last-good.json");
  }

  async load(): Promise<void> {
    const decoded = decode(lastGood, (await textOf(this.#file)) ?? "");
    this.current = decoded.ok ? decoded.value : undefined;
  }

  accepts(wanted: Choices): boolean {
    return this.current !== undefined && keyOf(this.current) === keyOf(wanted);
  }

  refusalOf(wanted: Choices): string | undefined {
    return this.#refused?.key === keyOf(wanted) ? this.#refused.why : undefined;
  }

  /** The data directory must be whole. */
  async review(wanted: Choices, major: number): Promise<void> {
    const refusedLately = this.refusalOf(wanted) && performance.now() - (this.#refused?.at ?? 0) < RETRY_MS;
    if (this.accepts(wanted) || refusedLately) return;

    const choices = { parameters: wanted.parameters, hba: wanted.hba };
    const role = { member: "trial", admitsClients: true };
    const parameters = parametersFor(this.#installation, major, choices, role);
    const why =
      objectionTo(choices) ?? (await tryConfiguration(this.#installation, parameters, renderHba(choices, role)));
    this.#refused = why === undefined ? undefined : { key: keyOf(choices), why, at: performance.now() };
    if (why !== undefined) return warn(`the configuration is refused: ${why}`);

    await writeDurably(this.#file, JSON.stringify({ format: 1, ...choices })).catch((error: unknown) =>
      warn("the configuration could not be saved as the last good one", error),
    );
    this.current = choices;
  }
}
