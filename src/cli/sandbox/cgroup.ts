// A cgroup per program and per node is how a sandbox finds, freezes and ends exactly its own processes.
import { existsSync, mkdirSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { lines } from "../../drivers/system/programs.ts";
import { contentOf, entriesOf, unlessGone } from "./files.ts";
import { mountsOf } from "./mounts.ts";
import { waitFor } from "./wait.ts";

export function cgroupMount(): string | undefined {
  return mountsOf("self").find(({ type }) => type === "cgroup2")?.path;
}

export class Cgroup {
  readonly path: string;

  private constructor(path: string) {
    this.path = path;
  }

  static topLevel(name: string): Cgroup {
    return new Cgroup(join(cgroupMount() ?? "/sys/fs/cgroup", name));
  }

  child(name: string): Cgroup {
    return new Cgroup(join(this.path, name));
  }

  get populated(): boolean {
    return this.#read("cgroup.events").includes("populated 1");
  }

  get frozen(): boolean {
    return this.#read("cgroup.freeze").startsWith("1");
  }

  /** The processes of this cgroup itself, without those of its children. */
  get pids(): number[] {
    return lines(this.#read("cgroup.procs")).map(Number);
  }

  /** The processes of this cgroup and of all below it. */
  get allPids(): number[] {
    const children = entriesOf(this.path).filter((entry) => entry.isDirectory());
    return [...this.pids, ...children.flatMap(({ name }) => this.child(name).allPids)];
  }

  pidOf(program: string): number | undefined {
    return this.pids.find((pid) => contentOf(`/proc/${pid}/comm`).trim() === program);
  }

  create(): void {
    mkdirSync(this.path, { recursive: true });
  }

  adopt(pid: number): void {
    this.#write("cgroup.procs", String(pid));
  }

  /** Takes effect at once, though a process that is blocked in the kernel stops only when it comes out. */
  freeze(frozen: boolean): void {
    this.#write("cgroup.freeze", frozen ? "1" : "0");
  }

  /** Kills every process here and below, frozen or not, and removes the cgroups. */
  async destroy(): Promise<void> {
    const removed = (): boolean => {
      this.#write("cgroup.kill", "1");
      if (!this.populated) this.#remove();
      return !existsSync(this.path);
    };
    await waitFor(`the processes in ${this.path} to end`, removed, { seconds: 60 });
  }

  #remove(): void {
    for (const entry of entriesOf(this.path)) if (entry.isDirectory()) this.child(entry.name).#remove();
    unlessGone(() => rmdirSync(this.path));
  }

  #read(file: string): string {
    return contentOf(join(this.path, file));
  }

  #write(file: string, value: string): void {
    unlessGone(() => writeFileSync(join(this.path, file), value, { flag: "r+" }));
  }
}
