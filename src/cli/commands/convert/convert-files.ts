import { convert, sources } from "../../convert/convert.ts";
import type { ConvertOptions } from "../../convert/core/source.ts";
import { readDocuments, type FileDocument } from "../../../api/documents.ts";
import { manifestsText } from "../../convert/output.ts";
import { reportText } from "../../convert/report.ts";
import { bytesOf, filesAt, titleOf } from "../../files.ts";
import type { OutputOptions } from "../../output.ts";

const MAX_MIB = 4;

export interface ConvertFilesOptions extends ConvertOptions, OutputOptions {
  strict?: boolean;
  verbose?: boolean;
}

/** Writes no manifest unless all can be written, so that a pipe to kubectl applies all or nothing. */
export async function convertFiles(paths: string[], options: ConvertFilesOptions): Promise<void> {
  const { manifests, notes } = convert(await readAll(paths), options);
  if (notes.length > 0) console.error(reportText(notes, options.verbose));

  const needed = notes.filter(({ verdict }) => verdict === "needed");
  if (needed.length > 0) {
    const questions = needed.map(({ object, path, message }) => `${object}, ${path}: ${message}`);
    throw new Error(`Nothing was written, because something has to be known first.\n${questions.join("\n")}`);
  }
  if (manifests.length === 0) {
    const kinds = sources.map(({ clusterKind, groups }) => `${clusterKind} of ${groups[0]}`).join(", ");
    throw new Error(`There is no cluster to convert in ${paths.map(titleOf).join(", ")}. Give one of these: ${kinds}.`);
  }

  const json = manifests.length === 1 ? manifests[0] : { apiVersion: "v1", kind: "List", items: manifests };
  process.stdout.write(options.output === "json" ? `${JSON.stringify(json, null, 2)}\n` : manifestsText(manifests));
  if (options.strict && notes.some(({ verdict }) => verdict === "unsupported")) {
    console.error('error: Not everything was carried over. See the notes marked "not supported".');
    // An exception would end the process before a pipe has taken all of the output.
    process.exitCode = 1;
  }
}

async function readAll(paths: string[]): Promise<FileDocument[]> {
  const documents: FileDocument[][] = [];
  let room = MAX_MIB * 2 ** 20;
  for (const file of new Set(await filesAt(paths))) {
    const chunks: Buffer[] = [];
    for await (const chunk of bytesOf(file)) {
      room -= chunk.length;
      if (room < 0)
        throw new Error(`With ${titleOf(file)} the input is too large: over ${MAX_MIB} MiB. Convert it in parts.`);
      chunks.push(chunk);
    }
    documents.push(readDocuments(Buffer.concat(chunks), titleOf(file)));
  }
  return documents.flat();
}
