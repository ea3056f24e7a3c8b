// pg_upgrade needs the programs of two images, each of which needs its own image's libraries. So the old image runs
// as a second container, where this serves with no arguments. In the first, it stands in for the program that it names.
import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { explainSpawnFailure, toolEnvironment } from "../../drivers/postgres/process/tools.ts";
import { paths } from "../../wire/pod.ts";

const SOCKET = `${paths.run}/relay.sock`;
const PATIENCE_MS = 5 * 60_000;

interface Call {
  argv: string[];
  cwd: string;
}

interface Answer {
  status: number;
  stdout: string;
  stderr: string;
}

function perform({ argv: [program = "", ...args], cwd }: Call): Promise<Answer> {
  return new Promise((resolve) => {
    execFile(program, args, { cwd, env: toolEnvironment(), maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
      const unstarted =
        typeof error?.code === "string" ? `error: ${(explainSpawnFailure(error, program) as Error).message}` : "";
      resolve({
        status: !error ? 0 : typeof error.code === "number" ? error.code : 1,
        stdout,
        stderr: stderr + unstarted,
      });
    }).stdin?.end();
  });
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
async function call(argv: string[]): Promise<Answer> {
  for (const began = Date.now(); ; await sleep(100)) {
    try {
      return (await json(connect(SOCKET).end(JSON.stringify({ argv, cwd: process.cwd() })))) as Answer;
    } catch (error) {
      const unreached = (error as NodeJS.ErrnoException).syscall === "connect";
      if (unreached && Date.now() - began < PATIENCE_MS) continue;
      return {
        status: 1,
        stdout: "",
        stderr: `error: the old image's container does not answer: ${(error as Error).message}`,
      };
    }
  }
}

const argv = process.argv.slice(2);
if (argv.length === 0) serve();
else {
  void call(argv).then(({ status, stdout, stderr }) => {
    process.stdout.write(stdout);
    process.stderr.write(stderr);
    process.exitCode = status;
  });
}
