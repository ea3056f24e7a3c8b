// The form in which PostgreSQL stores a password (RFC 5803), so that the password itself never reaches a member.
import { createHash, createHmac, pbkdf2 } from "node:crypto";
import { promisify } from "node:util";
import { saslprep } from "./saslprep.ts";

const ITERATIONS = 4096;

export async function scramVerifier(password: string, salt: Buffer): Promise<string> {
  const salted = await promisify(pbkdf2)(saslprep(password), salt, ITERATIONS, 32, "sha256");
  const key = (name: string): Buffer => createHmac("sha256", salted).update(name).digest();
  const storedKey = createHash("sha256").update(key("Client Key")).digest("base64");
  return `SCRAM-SHA-256$${ITERATIONS}:${salt.toString("base64")}$${storedKey}:${key("Server Key").toString("base64")}`;
}

export function saltOf(verifier: string | undefined): Buffer | undefined {
  const salt = /^SCRAM-SHA-256\$\d+:([^$]+)\$/.exec(verifier ?? "")?.[1];
  return salt === undefined ? undefined : Buffer.from(salt, "base64");
}
