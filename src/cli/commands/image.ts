import { resolve } from "node:path";
import { Command } from "commander";
import { howdahImage } from "../image/howdah.ts";
import { unpack, writeArchive } from "../image/oci.ts";
import { missingBuildPrerequisite } from "../image/prerequisites.ts";
import { checkReference } from "../image/reference.ts";
import { pushImage } from "../image/registry.ts";

const DEFAULT_ARCHIVE = "howdah-image.tar";

interface BuildOptions {
  tag?: string;
  output?: string;
  push?: true;
  plainHttp?: true;
  unpack?: string;
}

export function imageCommand(): Command {
  const image = new Command("image").description("work with the Howdah container image");
  image
    .command("build")
    .description("build the image with no Docker, write or push it, and print its name")
    .option("-t, --tag <name:tag>", "the image's full name (default: sandbox.local/howdah:<hash of its content>)")
    .option("-o, --output <file>", `the OCI archive to write (default: ${DEFAULT_ARCHIVE}, unless pushed or unpacked)`)
    .option("--push", "push it to the registry in its name, with the login in your Docker configuration")
    .option("--plain-http", "push without TLS")
    .option("--unpack <directory>", "write its files to a new directory, as the Containerfile does")
    .action(build);
  return image;
}

async function build({ tag, output, push, plainHttp, unpack: directory }: BuildOptions): Promise<void> {
  if (tag !== undefined) checkReference(tag);
  if (push && !tag) throw new Error("--push needs --tag, such as registry.example/howdah:1.0.");
  if (plainHttp && !push) throw new Error("--plain-http needs --push.");
  const missing = missingBuildPrerequisite("Building the image");
  if (missing) throw new Error(`${missing}\nOr build the Containerfile, with Docker or Podman.`);

  const image = await howdahImage(tag);
  const archive = output ?? (push || directory ? undefined : DEFAULT_ARCHIVE);
  if (archive) {
    await writeArchive(image, resolve(archive));
    console.error(`Wrote ${archive}`);
  }
  if (directory) await unpack(image, resolve(directory));
  if (push) console.error(`Pushed ${image.reference}@${await pushImage(image, { plainHttp })}`);
  console.log(image.reference);
}
