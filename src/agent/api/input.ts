import { inputName } from "../../api/names.ts";
import type { KubeClient } from "../../drivers/kubernetes/client.ts";
import { secrets, type Secret } from "../../api/resources.ts";
import { secretText } from "../../api/secret-data.ts";
import type { WatchCache } from "../../drivers/kubernetes/watch-cache.ts";
import { watchObject } from "../../drivers/kubernetes/watch-object.ts";
import { inputOfSide, type AgentInput } from "../../wire/input.ts";
import { within } from "../alarm.ts";
import type { Identity } from "../identity.ts";
import { warn } from "../../drivers/system/log.ts";
import { inputFor } from "../replica/input.ts";

/** How long the API server has to answer before the cached input is used. */
const PATIENCE_MS = 1000;

/** The operator's input. One that is missing or unreadable leaves the last in force. */
export class InputWatch {
  latest: AgentInput | undefined;
  onChange: ((input: AgentInput) => void) | undefined;
  readonly watch: WatchCache<Secret>;

  constructor(client: KubeClient, { cluster, namespace, member, side = "a" }: Identity) {
    this.watch = watchObject(client, secrets, { name: inputName(cluster), namespace }, (secret) => {
      if (!secret) return warn(`Secret ${inputName(cluster)} is missing, so its last content stays in force`);
      const input = inputOfSide((key) => secretText(secret, key), side);
      if (!input.ok) return warn(`Secret ${inputName(cluster)} is ignored, because ${input.error}`);
      const own = inputFor(member, input.value);
      if (!own) return warn(`Secret ${inputName(cluster)} is ignored, because it does not name this replica`);
      this.latest = own;
      this.onChange?.(own);
    });
  }

  async first(cached: AgentInput | undefined): Promise<AgentInput> {
    const fresh = new Promise<AgentInput>((resolve) =>
      this.latest ? resolve(this.latest) : (this.onChange = resolve),
    );
    return !cached || (await within(PATIENCE_MS, fresh)) ? fresh : cached;
  }
}
