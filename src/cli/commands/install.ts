import { InvalidArgumentError, Option, type Command } from "commander";
import {
  DEFAULT_MAX_ROLLOUTS,
  OPERATOR_NAMESPACE,
  parseMaxRollouts,
  parseNamespaces,
  parseSecretName,
} from "../../api/operator-pod.ts";
import type { InstallOptions } from "./install/install.ts";
import { argument, kubeCommand, milliseconds, namespaceOption, wholeNumber, withWaitOption } from "../options.ts";
import { DEFAULT_POSTGRES_IMAGE, postgresImageOf } from "../../api/postgres-image.ts";

export function installCommand(): Command {
  const namespace = namespaceOption("the operator's namespace").default(OPERATOR_NAMESPACE);
  const command = kubeCommand("install", "install or update the operator in the current context", namespace)
    .option("--image <name>", "the Howdah image (default: the one installed, or that of this release)", imageName)
    .option(
      "--postgres-image <name>",
      `the default PostgreSQL image (default: the one installed, or ${DEFAULT_POSTGRES_IMAGE})`,
      imageTemplate,
    )
    .option(
      "--replicas <count>",
      "how many operator pods; one is the leader (default: as installed, or 2)",
      wholeNumber(1, 9),
    )
    .option(
      "--namespaces <list>",
      "serve only these namespaces (default: as installed, or all)",
      argument(namespaceList),
    )
    .addOption(new Option("--all-namespaces", "serve every namespace again").conflicts("namespaces"))
    .option(
      "--max-rollouts <count>",
      `clusters that may roll out at once (default: as installed, or ${DEFAULT_MAX_ROLLOUTS})`,
      argument(parseMaxRollouts),
    )
    .option(
      "--pull-secret <name>",
      "a Secret in that namespace to pull with, of which each cluster gets a copy (default: as installed)",
      argument(parseSecretName),
    )
    .option("--no-pull-secret", "stop using the pull secret")
    .addOption(new Option("--print", "print the manifests and apply nothing").conflicts("wait"));
  return withWaitOption(command, "wait until the operator runs", false)
    .addOption(new Option("--timeout <duration>", "how long to wait").argParser(milliseconds).default(120_000, "2m"))
    .action(async (options: InstallOptions & { print?: true }) => {
      if (options.print) await print(options);
      else await (await import("./install/install.ts")).install(options);
    });
}

async function print(options: InstallOptions): Promise<void> {
  const { namespace, postgresImage, replicas, namespaces, maxRollouts, pullSecret } = options;
  const image = options.image ?? (await import("../image/shipped.ts")).releasedImage();
  const { installManifests } = await import("./install/manifests.ts");
  const { defaultSettings: defaults } = await import("./install/operator.ts");
  const { toYaml } = await import("../yaml.ts");
  if (!image) console.error(`These manifests name the image ${defaults.image}. Give --image to name your own.`);
  const manifests = installManifests({
    ...defaults,
    namespace,
    image: image ?? defaults.image,
    postgresImage: postgresImage ?? defaults.postgresImage,
    replicas: replicas ?? defaults.replicas,
    namespaces: namespaces ?? defaults.namespaces,
    maxRollouts: maxRollouts ?? defaults.maxRollouts,
    pullSecret: pullSecret || "",
  });
  process.stdout.write(toYaml(...manifests));
}

/** An empty list is more likely an unset variable than a wish to serve everything. */
function namespaceList(text: string): string[] {
  const names = parseNamespaces(text);
  if (names.length === 0) throw new Error("Name a namespace, or give --all-namespaces.");
  return names;
}

export function imageName(text: string): string {
  if (/^\w[\w.:/@[\]-]*$/.test(text)) return text;
  throw new InvalidArgumentError("Give an image name such as registry.example/name:1.0.");
}

export function imageTemplate(text: string): string {
  const sample = postgresImageOf(text, 17);
  if (sample === text) {
    throw new InvalidArgumentError(
      `It serves every version, so it needs {major} or {release}: ${DEFAULT_POSTGRES_IMAGE}`,
    );
  }
  imageName(sample);
  return text;
}
