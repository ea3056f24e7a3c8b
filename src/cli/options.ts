// The options that commands share, spelt as kubectl spells them.
import { Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../api/duration.ts";

/** A command that talks to Kubernetes. */
export function kubeCommand(name: string, description: string, namespace = namespaceOption()): Command {
  return new Command(name)
    .description(description)
    .addOption(namespace)
    .option("--context <name>", "the kubeconfig's context (default: the current one)")
    .option("--kubeconfig <file>", "the kubeconfig (default: $KUBECONFIG, then ~/.kube/config)");
}

export function namespaceOption(description = "the namespace (default: the context's)"): Option {
  // kubectl takes `-n=shop` too.
  return new Option("-n, --namespace <name>", description).argParser((text) => text.replace(/^=/, ""));
}

export function repositoryOption(): Option {
  return new Option("--repository <name>", "one of the cluster's repositories (default: the first)");
}

export type OutputFormat = "json" | "yaml";

export function outputOption(): Option {
  return new Option("-o, --output <format>", "print data instead of text").choices(["json", "yaml"]);
}

/** Adds `--wait`, `--no-wait` and kubectl's `--wait=false`, none of which may swallow the next argument. */
export function withWaitOption(command: Command, description: string, byDefault: boolean): Command {
  const parse = command.parseOptions.bind(command);
  const spellings = new Map(Object.entries({ "--wait=true": "--wait", "--wait=false": "--no-wait" }));
  command.parseOptions = (argv) => parse(argv.map((word) => spellings.get(word) ?? word));
  return command.option("--wait", description, byDefault).option("--no-wait", "return at once; also --wait=false");
}

/** Makes a parser's failure one of usage, for which the option is named. */
export function argument<T>(parse: (text: string) => T): (text: string) => T {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw new InvalidArgumentError((error as Error).message);
    }
  };
}

export const milliseconds = argument(parseDuration);

/** For an option that may be given more than once. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** A command about one cluster. */
export function clusterCommand(name: string, description: string): Command {
  return kubeCommand(name, description).argument("<name>", "the PgCluster", objectName);
}

export function objectName(text: string): string {
  // What `kubectl get -o name` prints will do.
  const name = text.replace(/^pg[a-z.]*\//, "");
  if (/^[a-z0-9][a-z0-9.-]*$/.test(name)) return name;
  throw new InvalidArgumentError("A name has lower-case letters, digits and '-'.");
}

/** kubectl takes its connection options before the command's name too. This moves them after it. */
export function commandFirst(program: Command, argv: string[]): string[] {
  let at = 0;
  while (/^(-n|--namespace|--context|--kubeconfig)/.test(argv[at] ?? "")) {
    at += /^(-n|--[a-z]+)$/.test(argv[at] ?? "") ? 2 : 1;
  }
  // A command that has commands of its own, such as `replica`, takes no options.
  const group = program.commands.find((command) => command.name() === argv[at] && command.commands.length > 0);
  const end = at + (group ? 2 : 1);
  return [...argv.slice(at, end), ...argv.slice(0, at), ...argv.slice(end)];
}

export function wholeNumber(least: number, most = Infinity): (text: string) => number {
  return (text) => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `Give a whole number${most < Infinity ? ` from ${least} to ${most}` : `, ${least} or more`}.`,
    );
  };
}
