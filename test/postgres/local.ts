// A real PostgreSQL on this machine, with no Kubernetes around it.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { installConda } from "../../src/cli/image/conda.ts";
import { waitFor } from "../../src/cli/sandbox/wait.ts";

/** PostgreSQL refuses to run as root. */
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

export class LocalPostgres {
  readonly home: string;
  readonly #children = new Set<ChildProcess>();

  private constructor(home: string) {
    this.home = home;
  }

  /** Installs a major version or an exact release, and makes a data directory. */
  static async create(version: string) {
    const local = new LocalPostgres(await mkdtemp(join(tmpdir(), "howdah-")));
    await chmod(local.home, 0o777);
    await installConda(join(local.home, "conda"), [`postgresql=${version}`]);
    const [status] = await once(local.run("initdb", "--no-sync", "--username=postgres", "--auth=trust"), "exit");
    if (status !== 0) throw new Error(`initdb ended with status ${status}`);
    return local;
  }

  run(program: string, ...args: string[]) {
    const env = { PGDATA: join(this.home, "data"), PGHOST: this.home, PGUSER: "postgres" };
    const options = { ...USER, cwd: this.home, env };
    const child = spawn(join(this.home, "conda/bin", program), args, { ...options, stdio: ["pipe", "pipe", "ignore"] });
    this.#children.add(child);
    return child.once("exit", () => this.#children.delete(child));
  }

  async start(parameters: Record<string, string>) {
    const all = { listen_addresses: "", unix_socket_directories: this.home, fsync: "off", ...parameters };
    this.run("postgres", ...Object.entries(all).map(([name, value]) => `--${name}=${value}`));
    return waitFor("PostgreSQL to start", () => this.connect().catch(() => undefined));
  }

  async connect() {
    const client = new pg.Client({ host: this.home, user: "postgres" }).on("error", () => undefined);
    await client.connect();
    return client;
  }

  /** Ends every program. */
  async stop() {
    const ends = [...this.#children].map((child) => once(child, "exit"));
    for (const child of this.#children) for (const signal of ["SIGCONT", "SIGQUIT"] as const) child.kill(signal);
    await Promise.all(ends);
  }

  async remove() {
    await this.stop();
    await rm(this.home, { recursive: true });
  }
}
