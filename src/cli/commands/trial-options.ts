// The options of the commands that try Howdah out on a Kubernetes, whether or not it is installed there.
import { InvalidArgumentError, Option, type Command } from "commander";
import { parseSecretName } from "../../api/operator-pod.ts";
import { argument, objectName } from "../options.ts";
import type { ConnectionOptions } from "../session.ts";
import type { WorkplaceOptions } from "../workplace.ts";
import { imageName, imageTemplate } from "./install.ts";

export interface TrialOptions extends ConnectionOptions, WorkplaceOptions {
  image?: string;
  postgresImage?: string;
  pullSecret?: string;
  storageClass?: string;
}

export function withTrialOptions(command: Command): Command {
  const label = new Option("--namespace-label <key=value>", "a label of the new namespace; may be repeated");
  return command
    .addOption(label.argParser(addLabel).conflicts("namespace"))
    .option("--image <name>", "the Howdah image (default: the one installed, or that of this release)", imageName)
    .option("--postgres-image <name>", "the PostgreSQL image, as for install (default: as installed)", imageTemplate)
    .option(
      "--pull-secret <name>",
      "a Secret in the operator's namespace to pull with (default: as installed)",
      argument(parseSecretName),
    )
    .option("--storage-class <class>", "the storage class (default: Kubernetes' own)", objectName);
}

function addLabel(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ""] = /^([\w./-]+)=([\w.-]*)$/.exec(text) ?? [];
  if (!key) throw new InvalidArgumentError("Give a label such as istio-injection=enabled.");
  return { ...earlier, [key]: value };
}
