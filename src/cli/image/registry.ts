// Pushes with crane: https://github.com/google/go-containerregistry/tree/main/cmd/crane
// It reads logins with Docker's own code. skopeo does not, and misses those in a `credsStore`.
import { join } from "node:path";
import { cached, withScratch } from "./cache.ts";
import { installConda } from "./conda.ts";
import { compressed, writeLayout, type Image } from "./oci.ts";
import { attempt } from "../../drivers/system/programs.ts";
import { step } from "./progress.ts";
import { isTriedWithoutTls } from "./reference.ts";

const CRANE = ["crane=0.21.6"];

const REMEDIES =
  "If a login is missing or wrong, run `docker login`. Name the file of a private CA in NODE_EXTRA_CA_CERTS, " +
  "and add --plain-http for a registry without TLS.";

/**
 * No option keeps crane from falling back to HTTP, where a login would go in clear text. So HTTP gets a proxy on a port
 * where nothing can listen, and TLS goes direct. Go uses no proxy for loopback.
 */
const TLS_ONLY = { HTTP_PROXY: "http://127.0.0.1:0", HTTPS_PROXY: "", https_proxy: "", NO_PROXY: "", no_proxy: "" };

/** Sends the layers that the registry in the image's name lacks, and answers with the digest of the image there. */
export async function pushImage(plain: Image, { plainHttp = false } = {}): Promise<string> {
  const tools = await cached("crane", CRANE, (path) =>
    step("Fetching crane", () => installConda(join(path, "conda"), CRANE)),
  );
  const image = await step("Compressing the layers", () => compressed(plain));
  // Go trusts the system's directory of certificates beside this file.
  const SSL_CERT_FILE = process.env.NODE_EXTRA_CA_CERTS || process.env.SSL_CERT_FILE;
  const env = { ...process.env, SSL_CERT_FILE, ...(!plainHttp && isTriedWithoutTls(image.reference) && TLS_ONLY) };

  await withScratch(async (layout) => {
    await writeLayout(image, layout);
    const push = [join(tools, "conda/bin/crane"), "push", `--insecure=${plainHttp}`, layout, image.reference];
    await step(`Pushing ${image.reference}`, async () => {
      const { status, stderr } = await attempt(push, { env });
      if (status !== 0) throw new Error(`Cannot push ${image.reference}. crane says:\n${stderr.trim()}\n${REMEDIES}`);
    });
  });
  return image.manifest.digest;
}
