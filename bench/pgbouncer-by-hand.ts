// The peer of the pooler: the same program with nothing around it, set up as its manual says, with TLS on both sides.
import { caName } from "../src/api/names.ts";
import { pods, type Pod } from "../src/api/resources.ts";
import { isReady } from "../src/rules/plan/pod-state.ts";
import { waitFor } from "../src/cli/sandbox/wait.ts";
import { putSecret } from "../test/scenarios/support/clients.ts";
import type { Stage } from "../test/scenarios/support/trial.ts";

const NAME = "by-hand";

const configuration = (primary: string) => `
[databases]
app = host=${primary}
[pgbouncer]
listen_addr = *
listen_port = 5432
unix_socket_dir =
pool_mode = transaction
auth_type = scram-sha-256
auth_file = /config/users.txt
client_tls_sslmode = require
client_tls_ca_file = /tls/ca.crt
client_tls_cert_file = /tls/tls.crt
client_tls_key_file = /tls/tls.key
server_tls_sslmode = verify-ca
server_tls_ca_file = /tls/ca.crt
`;

/** Starts it on the node of `beside`, and answers with its address. */
export async function runByHand({ kube, cluster }: Stage, beside: Pod) {
  const { password } = await cluster.secret();
  const primary = (await cluster.pod(await cluster.primary())).status!.podIP!;
  await putSecret(cluster, NAME, { "pgbouncer.ini": configuration(primary), "users.txt": `"app" "${password}"\n` });
  const { nodeName, securityContext, containers } = beside.spec!;
  const secrets = { config: NAME, tls: caName(cluster.name) };
  await kube.create(pods, {
    metadata: cluster.ref(NAME),
    spec: {
      nodeName,
      securityContext,
      containers: [
        {
          name: "pgbouncer",
          image: containers[0]!.image,
          command: ["/howdah/tools/bin/pgbouncer", "/config/pgbouncer.ini"],
          securityContext: containers[0]!.securityContext,
          readinessProbe: { tcpSocket: { port: 5432 } },
          volumeMounts: Object.keys(secrets).map((name) => ({ name, mountPath: `/${name}` })),
        },
      ],
      volumes: Object.entries(secrets).map(([name, secretName]) => ({ name, secret: { secretName } })),
    },
  });
  return waitFor("PgBouncer to listen", async () => {
    const pod = await kube.get(pods, cluster.ref(NAME));
    return isReady(pod) && pod?.status?.podIP;
  });
}
