// What may come next on a command line, read off the commands' own definitions.
import type { Command, Option } from "commander";
import { commandFirst } from "../../options.ts";
import type { ConnectionOptions } from "../../session.ts";

/** Names that only Kubernetes or the kubeconfig knows. */
export interface Lookup {
  of: "clusters" | "replicas" | "members" | "repositories" | "tasks" | "namespaces" | "contexts";
  cluster?: string;
  connection: ConnectionOptions;
}

export type Suggestion = string[] | "files" | Lookup;

const BY_FLAG: Record<string, Lookup["of"] | undefined> = {
  "--namespace <name>": "namespaces",
  "--context <name>": "contexts",
  "--member <name>": "members",
  "--member <member>": "members",
  "--to <member>": "members",
  "--repository <name>": "repositories",
};

/** By an argument's description, as many are called `name`. */
const BY_ARGUMENT: Record<string, Lookup["of"] | undefined> = {
  "the PgCluster": "clusters",
  "the PgReplica": "replicas",
  "the PgOperation or the PgBackup": "tasks",
};

/** `typed` is the finished words after the program's name, and `partial` the one at the cursor. */
export function suggest(program: Command, typed: string[], partial: string): Suggestion {
  let command = program;
  let awaited: Option | undefined;
  const operands: string[] = [];
  const values: Record<string, string> = {};
  for (const word of commandFirst(program, typed)) {
    // Bash makes three words of `--name=value`.
    if (word === "=") continue;
    if (word === "--") return "files";
    const [flag = "", value] = word.split("=");
    const option = command.options.find(({ short, long }) => flag === short || flag === long);
    const inner = command.commands.find((each) => each.name() === word);
    if (awaited) values[awaited.attributeName()] = word;
    else if (option && value !== undefined) values[option.attributeName()] = value;
    else if (inner) command = inner;
    else if (!word.startsWith("-")) operands.push(word);
    awaited = !awaited && option?.required && value === undefined ? option : undefined;
  }

  const { namespace, context, kubeconfig } = values;
  const lookup = (of: Lookup["of"] | undefined): Suggestion =>
    of ? { of, cluster: operands[0], connection: { namespace, context, kubeconfig } } : [];
  const help = command.createHelp();
  if (awaited) {
    if (/<(file|path|directory)>/.test(awaited.flags)) return "files";
    return awaited.argChoices ?? lookup(BY_FLAG[awaited.flags.replace(/^-\w, /, "")]);
  }
  if (partial.startsWith("-")) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0) return help.visibleCommands(command).map((each) => each.name());

  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[operands.length] ?? (last?.variadic ? last : undefined);
  if (argument?.name() === "file") return "files";
  return argument?.argChoices ?? lookup(BY_ARGUMENT[argument?.description ?? ""]);
}
