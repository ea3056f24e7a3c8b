// What agents and the copies of a volume repository know each other by. It is apart from the members' own keys, as a
// cluster that restores from these copies is lent it.
import { randomBytes } from "node:crypto";
import { copyCredentialsName } from "../api/names.ts";
import { secretText } from "../api/secret-data.ts";
import { copiesDomain } from "../rules/plan/backups/repositories.ts";
import { named, type Credentials, type Snapshot } from "../rules/plan/snapshot.ts";
import { currentSelfSigned } from "./tls/certificates.ts";

export async function copyCredentials(
  sources: Pick<Snapshot, "cluster" | "objects" | "installation" | "now">,
): Promise<Credentials["secrets"]> {
  const { cluster, objects, now } = sources;
  if (!cluster.spec.backups?.repositories.some(({ volume }) => volume)) return {};
  const name = copyCredentialsName(cluster.metadata.name);
  const stored = (key: string): string | undefined => secretText(named(objects.secrets, name), key);
  const pair = await currentSelfSigned(
    { certificate: stored("tls.crt"), key: stored("tls.key") },
    `*.${copiesDomain(sources)}`,
    now,
  );
  const texts = {
    token: stored("token") || randomBytes(24).toString("hex"),
    "tls.crt": pair.certificate,
    "tls.key": pair.key,
  };
  return { [name]: { type: "Opaque", texts } };
}
