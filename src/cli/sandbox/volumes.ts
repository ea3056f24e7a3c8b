// A volume is XFS in a sparse file, mounted inside its node through a loop device that goes away with its last user.
import { mkdir, open, rename, rm, stat, statfs, truncate, writeFile } from "node:fs/promises";
import { existsSync } from "node:fs";
import { attempt, exec, lines, type Argv } from "../../drivers/system/programs.ts";
import { launch } from "./daemon.ts";
import { entriesOf } from "./files.ts";
import type { Layout } from "./layout.ts";
import { mountsOf } from "./mounts.ts";
import { waitFor } from "./wait.ts";

const XFS_MAGIC = 0x58465342;

/** On the node's tmpfs, so that a volume that is not mounted is not a directory on the machine's disk either. */
export function mountPoint(volume: string): string {
  return `/run/volumes/${volume}`;
}

/** The volumes of one node. `pid` is a process in the mount namespace to work in. */
export class Volumes {
  readonly #layout: Layout;
  readonly #node: string;

  constructor(layout: Layout, node: string) {
    this.#layout = layout;
    this.#node = node;
  }

  get names(): string[] {
    return entriesOf(this.#directory).flatMap(({ name }) => (name.endsWith(".xfs") ? [name.slice(0, -4)] : []));
  }

  async create(name: string, bytes: number): Promise<void> {
    if (existsSync(this.#file(name))) return;
    const draft = `${this.#file(name)}.draft`;
    await mkdir(this.#directory, { recursive: true });
    await writeFile(draft, "");
    await truncate(draft, bytes);
    await this.#exec(["mkfs.xfs", "-q", draft]);
    await rename(draft, this.#file(name));
  }

  async mount(pid: number, name: string): Promise<void> {
    if (isMounted(pid, name)) return;
    await this.#execIn(pid, ["mount", "-t", "xfs", "-o", "loop,X-mount.mkdir", this.#file(name), mountPoint(name)]);
    // A disk has no second page cache behind it. Where the machine's file system cannot do without, so be it.
    for (const device of await this.#devices(name)) {
      await attempt(["losetup", "--direct-io=on", device], { env: this.#layout.environment });
    }
  }

  async grow(pid: number, name: string, bytes: number): Promise<void> {
    if ((await stat(this.#file(name))).size < bytes) await truncate(this.#file(name), bytes);
    for (const device of await this.#devices(name)) await this.#exec(["losetup", "--set-capacity", device]);
    await this.#execIn(pid, ["xfs_growfs", mountPoint(name)]);
  }

  async delete(pid: number, name: string): Promise<void> {
    if (isMounted(pid, name)) {
      await this.thaw(pid, name);
      await this.#execIn(pid, ["umount", mountPoint(name)]);
    }
    await this.#released(name);
    await this.#execIn(pid, ["rm", "--dir", "--force", mountPoint(name)]);
    await rm(this.#file(name), { force: true });
  }

  /** Blocks every write until `thaw`. */
  freeze(pid: number, name: string): Promise<void> {
    return this.#control(pid, name, ["fsfreeze", "--freeze"], /busy/);
  }

  thaw(pid: number, name: string): Promise<void> {
    return this.#control(pid, name, ["fsfreeze", "--unfreeze"], /Invalid argument/);
  }

  async thawAll(pid: number): Promise<void> {
    await this.#onEachMounted(pid, (name) => this.thaw(pid, name));
  }

  /** Drops all that has not been synced, as a power cut does. */
  async cutPower(pid: number): Promise<void> {
    // A file system that is shut down can no longer be opened to thaw it.
    await this.thawAll(pid);
    await this.#onEachMounted(pid, (name) => this.#control(pid, name, ["xfs_io", "-x", "-c", "shutdown"]));
  }

  /**
   * A frozen file system keeps its writers from dying, and its loop device attached, even when its node is gone.
   * Mounting it once more, in a namespace made for that, reaches it whatever is left of the node.
   */
  async rescue(): Promise<void> {
    const attached = [];
    for (const name of this.names) if ((await this.#devices(name)).length > 0) attached.push(name);
    if (attached.length === 0) return;

    const cgroup = this.#layout.cgroup.child(`${this.#node}-rescue`);
    await cgroup.destroy();
    try {
      await launch(this.#layout, cgroup, "rescue", ["unshare", "--mount", "--pid", "--fork", "sleep", "infinity"]);
      const pid = await waitFor("a mount namespace", () => cgroup.pidOf("sleep"));
      await this.#execIn(pid, ["mount", "--no-mtab", "-t", "tmpfs", "tmpfs", "/run"]);
      for (const name of attached) await this.mount(pid, name);
      await this.thawAll(pid);
    } finally {
      await cgroup.destroy();
    }
  }

  /** The kernel unmounts a dead node's volumes in the background. */
  async allReleased(): Promise<void> {
    for (const name of this.names) await this.#released(name);
  }

  /**
   * Freezing and shutting down work just as well on the machine's own root file system. So the directory is opened
   * first, that very descriptor is proved to be our volume, and the tool gets the descriptor instead of a path.
   */
  async #control(pid: number, name: string, tool: Argv, alreadyDone?: RegExp): Promise<void> {
    const refusal = new Error(`${this.#node} has no mounted volume "${name}". \`kubectl get pv\` lists the volumes.`);
    if (!this.names.includes(name) || !isMounted(pid, name)) throw refusal;

    const directory = await open(`/proc/${pid}/root${mountPoint(name)}`);
    try {
      const { dev } = await directory.stat();
      const { type } = await statfs(`/proc/self/fd/${directory.fd}`);
      const devices = await Promise.all((await this.#devices(name)).map((device) => stat(device)));
      if (type !== XFS_MAGIC || !devices.some(({ rdev }) => rdev === dev)) throw refusal;

      const options = { env: this.#layout.environment, descriptor: directory.fd };
      const { status, stderr } = await attempt([...tool, "/proc/self/fd/3"], options);
      if (status === 0 || alreadyDone?.test(stderr)) return;
      throw new Error(`\`${tool.join(" ")}\` failed on volume ${name} of ${this.#node}: ${stderr.trim()}`);
    } finally {
      await directory.close();
    }
  }

  async #released(name: string): Promise<void> {
    await waitFor(`the loop device of ${this.#file(name)} to go`, async () => (await this.#devices(name)).length === 0);
  }

  async #devices(name: string): Promise<string[]> {
    return lines(await this.#exec(["losetup", "--noheadings", "--output", "NAME", "--associated", this.#file(name)]));
  }

  /** Passes over a volume that is shut down, or that the provisioner deletes meanwhile. */
  async #onEachMounted(pid: number, work: (name: string) => Promise<void>): Promise<void> {
    for (const name of this.names.filter((each) => isMounted(pid, each))) {
      await work(name).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== "EIO" && isMounted(pid, name)) throw error;
      });
    }
  }

  get #directory(): string {
    return this.#layout.path(this.#node, "volumes");
  }

  #file(name: string): string {
    return `${this.#directory}/${name}.xfs`;
  }

  #exec(argv: Argv): Promise<string> {
    return exec(argv, { env: this.#layout.environment });
  }

  #execIn(pid: number, argv: Argv): Promise<string> {
    return this.#exec(["nsenter", "--target", String(pid), "--mount", "--pid", ...argv]);
  }
}

function isMounted(pid: number, name: string): boolean {
  return mountsOf(pid).some(({ path, type }) => path === mountPoint(name) && type === "xfs");
}
