// pg_upgrade needs the programs of two images, each of which needs its own image's libraries. So the old image runs
// as a second container, where this serves with no arguments. In the first, it stands in for the program that it names.
import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { explainSpawnFailure, toolEnvironment } from "../../drivers/postgres/process/tools.ts";
import { attempt, type Exit } from "../../drivers/system/programs.ts";
import { effortsIn, ProgressWatch } from "../../drivers/system/progress.ts";
import { paths } from "../../wire/pod.ts";
import { DEFAULT_WAIT_MS } from "../../wire/waits.ts";

const SOCKET = `${paths.run}/relay.sock`;
const PATIENCE_MS = 5 * 60_000;

interface Call {
  argv: string[];
  cwd: string;
}

const failure = (message: string): Exit => ({ status: 1, stdout: "", stderr: `error: ${message}` });

const watches = new Map<string, ProgressWatch>();

/** Of these programs, only pg_basebackup depends on another machine. */
function runProgram({ argv, cwd }: Call): Promise<Exit> {
  const options = { cwd, env: toolEnvironment() };
  if (argv[0] !== "pg_basebackup") return attempt(argv, options);
  const watch = watches.get(cwd) ?? new ProgressWatch(() => effortsIn(cwd));
  watches.set(cwd, watch);
  return watch.run((signal) => attempt(argv, { ...options, ownGroup: true, signal }), DEFAULT_WAIT_MS.stuckWork);
}

function perform({ argv, cwd }: Call): Promise<Exit> {
  return runProgram({ argv, cwd }).catch((error: unknown) =>
    failure((explainSpawnFailure(error, argv[0] ?? "") as Error).message),
  );
}

function serve(): void {
  process.on("SIGTERM", () => process.exit(0));
  rmSync(SOCKET, { force: true });
  createServer({ allowHalfOpen: true }, (socket) => {
    let request = "";
    socket.setEncoding("utf8").on("data", (text: string) => (request += text));
    socket.on("error", () => undefined);
    socket.on(
      "end",
      () => void perform(JSON.parse(request) as Call).then((answer) => socket.end(JSON.stringify(answer))),
    );
  }).listen(SOCKET);
}

/** The other container may start later, as its image has to be pulled. */
async function call(argv: string[]): Promise<Exit> {
  for (const began = Date.now(); ; await sleep(100)) {
    try {
      return (await json(connect(SOCKET).end(JSON.stringify({ argv, cwd: process.cwd() })))) as Exit;
    } catch (error) {
      const unreached = (error as NodeJS.ErrnoException).syscall === "connect";
      if (unreached && Date.now() - began < PATIENCE_MS) continue;
      return failure(`the old image's container does not answer: ${(error as Error).message}`);
    }
  }
}

const argv = process.argv.slice(2);
if (argv.length === 0) serve();
else {
  void call(argv).then(({ status, stdout, stderr }) => {
    process.stdout.write(stdout);
    process.stderr.write(stderr);
    process.exitCode = status ?? 1;
  });
}
