// Preloads the commit guard, unless this pod's PostgreSQL cannot load it.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { UserConfig } from "../drivers/postgres/configuration/configuration.ts";
import { textOf } from "../drivers/system/files.ts";
import type { Installation } from "../drivers/postgres/installation.ts";
import { tryConfiguration } from "../drivers/postgres/configuration/trial.ts";
import { commitGuardFile } from "../wire/pod.ts";
import type { CommitGuardReport } from "../wire/report.ts";
import { warn } from "../drivers/system/log.ts";

/** The guard comes last, so that its hooks run first and no other library can keep a warning from it. */
export function withCommitGuard(userConfig: UserConfig, major: number): UserConfig {
  const libraries = [userConfig.parameters.shared_preload_libraries?.trim(), commitGuardFile(major)].filter(Boolean);
  return { ...userConfig, parameters: { ...userConfig.parameters, shared_preload_libraries: libraries.join(",") } };
}

/** A server that needs next to no memory, so that its trial is quick. */
const BARE: UserConfig = { parameters: { shared_buffers: "1MB", max_connections: "10" }, hba: [] };

export class CommitGuard {
  /** Undefined until Postgres has been started in this pod. */
  report: CommitGuardReport | undefined;

  readonly #installation: Installation;
  /** Tells the next agent in this pod what its postmaster was started with: why there is no guard, or nothing. */
  readonly #verdictFile: string;

  constructor(installation: Installation) {
    this.#installation = installation;
    this.#verdictFile = join(installation.run, "commit-guard");
  }

  async load(): Promise<void> {
    const obstacle = await textOf(this.#verdictFile);
    if (obstacle !== undefined) this.report = obstacle === "" ? { loaded: true } : { loaded: false, obstacle };
  }

  /** Comes before each start. A guard that has loaded once is not tried again, which would lengthen an outage. */
  async prove(major: number): Promise<void> {
    if (this.report?.loaded) return;
    const obstacle = await tryConfiguration(this.#installation, major, withCommitGuard(BARE, major));
    if (obstacle !== undefined) {
      // A passing lack of memory must not leave the server unguarded for as long as it runs.
      const unrelated = await tryConfiguration(this.#installation, major, BARE);
      if (unrelated !== undefined) throw new Error(unrelated);
      warn(`the commit guard does not load: ${obstacle}`);
    }
    await writeFile(this.#verdictFile, obstacle?.slice(0, 1000) ?? "");
    await this.load();
  }

  addTo(userConfig: UserConfig | undefined, major: number): UserConfig | undefined {
    return userConfig && this.report?.loaded ? withCommitGuard(userConfig, major) : userConfig;
  }
}
