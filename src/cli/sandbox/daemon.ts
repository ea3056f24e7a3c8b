import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, open, readlink, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { sha256 } from "../image/cache.ts";
import type { Argv } from "../../drivers/system/programs.ts";
import { assetPath } from "../image/shipped.ts";
import type { Cgroup } from "./cgroup.ts";
import { contentOf } from "./files.ts";
import type { Layout } from "./layout.ts";
import { waitFor } from "./wait.ts";

export interface Daemon {
  /** Names its cgroup and its log. */
  name: string;
  argv: Argv;
  /** Configuration files by path, which are written before it starts. */
  files?: Record<string, string>;
  /** Anything else whose change calls for a restart. */
  version?: string;
}

/** A set of namespaces that daemons run in. */
export interface Site {
  layout: Layout;
  cgroup: Cgroup;
  /** Tells its daemons from their namesakes elsewhere. */
  prefix: string;
  /** A command line that enters the namespaces and runs `argv` there. */
  enter(argv: Argv): Argv;
}

/**
 * Starts a daemon, which is restarted whenever it exits, unless it already runs as described. `clearUp` is called before
 * a start, once any predecessor has ended.
 */
export async function ensureDaemon(site: Site, daemon: Daemon, clearUp?: () => Promise<unknown>): Promise<void> {
  const { layout } = site;
  const cgroup = site.cgroup.child(daemon.name);
  const stampPath = layout.path("log", `.${site.prefix}${daemon.name}.stamp`);
  const stamp = sha256(JSON.stringify([daemon, await readlink(layout.path("tools"))]));
  if (cgroup.populated && contentOf(stampPath) === stamp) return;

  await cgroup.destroy();
  await clearUp?.();
  for (const [path, content] of Object.entries(daemon.files ?? {})) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
  }
  // Forking once more hands the daemon to the init process of the namespace, which will reap it.
  const supervised = ["setsid", "--fork", "busybox", "sh", layout.path("tools/bin/supervise"), ...daemon.argv];
  await launch(layout, cgroup, site.prefix + daemon.name, site.enter(supervised));
  await writeFile(stampPath, stamp);
}

/** A command line that succeeds once a daemon answers at `url`. */
export const httpProbe = (url: string): Argv => ["busybox", "wget", "-q", "-O", "/dev/null", url];

/** Starts a program in a cgroup, to outlive this process. */
export async function launch(layout: Layout, cgroup: Cgroup, logName: string, argv: Argv): Promise<void> {
  cgroup.create();
  const log = layout.log(logName);
  await mkdir(dirname(log), { recursive: true });
  const output = await open(log, "a");
  try {
    const child = spawn("sh", [assetPath("sandbox/join-cgroup"), cgroup.path, ...argv], {
      cwd: "/",
      env: layout.environment,
      detached: true,
      stdio: ["ignore", output.fd, output.fd],
    });
    child.unref();
    await once(child, "spawn");
  } finally {
    await output.close();
  }
  await waitFor(`${logName} to start`, () => cgroup.populated, { log });
}
