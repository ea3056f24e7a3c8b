import { expect } from "vitest";
import { exec } from "../../../src/cli/image/programs.ts";
import { ask, pooled, SOON } from "../support/clients.ts";
import { scenario } from "../support/scenario.ts";

const postgres = { version: 17, hba: ["host all,replication all all scram-sha-256"] };
const roles = [{ name: "app", attributes: ["replication" as const] }];

scenario(
  "plain text is refused whatever the rules say, until the spec admits it, and nothing restarts",
  { spec: { instances: 1, postgres, roles, databases: [{ name: "app" }], pooler: { instances: 1 } } },
  async ({ cluster }) => {
    const [direct, throughPooler] = [await cluster.connection(), await pooled(cluster)];
    const targets = [direct, { ...direct, replication: "true" }, throughPooler];
    const inPlainText = () =>
      Promise.all(
        targets.map((target) => ask({ ...target, ssl: false }, "SHOW ssl").catch((error: Error) => error.message)),
      );
    const refused = [expect.stringMatching(/rejects conn/), expect.stringMatching(/rejects repl/), "SSL required"];
    expect(await inPlainText()).toEqual(refused);
    await cluster.becomes("TlsRequired");

    // As plain text is refused, whoever gets in is encrypted.
    const secret = await cluster.secret();
    for (const way of ["", "pooler-"]) {
      for (const key of ["uri", "node-uri"])
        expect(await ask({ connectionString: secret[way + key] }, "select 1")).toBe(1);
      for (const key of ["uri", "base-uri"])
        expect(await exec(["psql", "-XAtc", "select 1", secret[way + key]!])).toBe("1\n");
    }

    await cluster.patch({ tls: { required: false } });
    await expect.poll(inPlainText, SOON).toEqual(["on", "on", "on"]);
    await cluster.patch({ tls: null });
    await expect.poll(inPlainText, SOON).toEqual(refused);
  },
);
