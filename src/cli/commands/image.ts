import { resolve } from "node:path";
import { Command } from "commander";
import { howdahImage } from "../../image/howdah.ts";
import { writeArchive } from "../../image/oci.ts";
import { missingBuildPrerequisite } from "../../image/prerequisites.ts";

export function imageCommand(): Command {
  const image = new Command("image").description("work with the Howdah container image");
  image
    .command("build")
    .description("build the image as an OCI archive, with no Docker, and print its name")
    .option("-t, --tag <name:tag>", "the image's full name (default: sandbox.local/howdah:<hash of its content>)")
    .option("-o, --output <file>", "the archive to write", "howdah-image.tar")
    .action(build);
  return image;
}

async function build({ tag, output }: { tag?: string; output: string }): Promise<void> {
  const missing = missingBuildPrerequisite("Building the image");
  if (missing) throw new Error(missing);
  if (tag !== undefined && !/^[a-z0-9][a-z0-9._:/-]*:\w[\w.-]{0,127}$/.test(tag)) {
    throw new Error(`"${tag}" is not an image name with a tag. Give one such as registry.example/howdah:1.0.`);
  }
  const image = await howdahImage(tag);
  await writeArchive(image, resolve(output));
  console.error(`Wrote ${output}`);
  console.log(image.reference);
}
