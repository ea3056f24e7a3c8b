// What `docker login` left for a registry: https://docs.docker.com/reference/cli/docker/login/#credential-stores
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod/mini";
import { attempt } from "./programs.ts";
import { canonicalRegistry, DOCKER_HUB } from "./reference.ts";

export type Login = { username: string; password: string } | { identityToken: string };

const text = z.optional(z.string());
const configuration = z.object({
  auths: z.nullish(z.record(z.string(), z.object({ auth: text, username: text, password: text, identitytoken: text }))),
  credHelpers: z.nullish(z.record(z.string(), z.string())),
  credsStore: text,
});
const helperAnswer = z.object({ Username: z.string(), Secret: z.string() });

export const dockerConfigPath = (): string =>
  join(process.env.DOCKER_CONFIG || join(homedir(), ".docker"), "config.json");

export async function loginFor(registry: string): Promise<Login | undefined> {
  const path = dockerConfigPath();
  if (!existsSync(path)) return undefined;
  const { auths, credHelpers, credsStore } = parse(configuration, (await readFile(path, "utf8")).trim() || "{}", path);
  const helper = entryFor(registry, credHelpers) ?? credsStore;
  const kept = helper ? await askHelper(`docker-credential-${helper}`, registry) : undefined;
  if (kept) return kept;

  const { auth, username, password, identitytoken } = entryFor(registry, auths) ?? {};
  if (identitytoken) return { identityToken: identitytoken };
  const [, name = username, secret = password] =
    /^([^:]*):(.*)$/s.exec(Buffer.from(auth ?? "", "base64").toString()) ?? [];
  return name && secret ? { username: name, password: secret } : undefined;
}

/** A key may be a URL. */
function entryFor<T>(registry: string, entries: Record<string, T> | null | undefined): T | undefined {
  const hostOf = (key: string): string => canonicalRegistry(key.replace(/^https?:\/\//, "").replace(/\/.*/, ""));
  return entries?.[registry] ?? Object.entries(entries ?? {}).find(([key]) => hostOf(key) === registry)?.[1];
}

async function askHelper(helper: string, registry: string): Promise<Login | undefined> {
  const input = registry === DOCKER_HUB ? `https://index.${DOCKER_HUB}/v1/` : registry;
  const { status, stdout, stderr } = await attempt([helper, "get"], { input }).catch((cause: unknown) => {
    throw new Error(`${dockerConfigPath()} leaves logins to ${helper}, which is not on PATH.`, { cause });
  });
  if (status !== 0) {
    if (stdout.includes("credentials not found")) return undefined;
    throw new Error(`${helper} has no login for ${registry}: ${(stderr || stdout).trim()}`);
  }
  const { Username, Secret } = parse(helperAnswer, stdout, `The answer of ${helper}`);
  if (!Secret) return undefined;
  return Username === "<token>" ? { identityToken: Secret } : { username: Username, password: Secret };
}

function parse<T>(schema: z.ZodMiniType<T>, json: string, source: string): T {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    // The parser's own message would quote the text, with its passwords.
    throw new Error(`${source} is not JSON as Docker writes it. Log in again with \`docker login\`.`);
  }
}
