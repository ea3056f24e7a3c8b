import { poolerInternalName, rotatingLogins } from "../../../api/names.ts";
import { isPoolerKey, poolerParameterFault, poolerSetting } from "../../../api/pooler-parameters.ts";
import type { PoolerSpec } from "../../../api/serving.ts";
import { secretText } from "../../../api/secret-data.ts";
import { decode } from "../../../wire/codec.ts";
import { INPUT_KEY, type TlsInput } from "../../../wire/input.ts";
import { poolerInput, type PoolerInput } from "../../../wire/pooler.ts";
import { currentLogin, entryName } from "../../../wire/sql.ts";
import { stall, type Stall } from "../finding.ts";
import { named, type Snapshot } from "../snapshot.ts";
import { requiresTls } from "../tls.ts";
import { declaredIn } from "../sql/declared.ts";
import { checkProtocol } from "../protocol.ts";
import type { View } from "../view.ts";
import { peersOf, poolerPods } from "./pods.ts";
import { gracePeriods } from "./replacement.ts";
import { poolSizes } from "./sizes.ts";

type Sources = Pick<Snapshot, "cluster" | "objects">;

export function presentPoolerInput({ cluster, objects }: Sources): PoolerInput | undefined {
  const secret = named(objects.secrets, poolerInternalName(cluster.metadata.name));
  const decoded = decode(poolerInput, secretText(secret, INPUT_KEY) ?? "");
  return decoded.ok ? decoded.value : undefined;
}

export function poolerInputFor(view: View, pooler: PoolerSpec, tls: TlsInput): PoolerInput {
  return {
    format: 1,
    mode: pooler.mode,
    ...poolsOf(view, pooler),
    tls,
    users: poolerUsers(view),
    readOnly: pooler.readOnly,
    peers: peersOf(poolerPods(view), presentPoolerInput(view)?.peers),
    gracePeriods: gracePeriods(view),
  };
}

/** Any pod may hold every connection for sessions, so one that it no longer needs must soon be free for the others. */
const IDLE_SESSION_POOLS = { server_idle_timeout: "5" };

function poolsOf(view: View, pooler: PoolerSpec): Pick<PoolerInput, "defaults" | "parameters" | "roles"> {
  const logins = declaredIn(view.cluster).roles.filter(({ logsIn }) => logsIn);
  const modes = logins.map(({ name, rotation, connectionLimit = -1, poolMode = pooler.mode }) => ({
    names: rotation ? [name, ...rotatingLogins(name)] : [name],
    mode: poolMode,
    // A transaction then waits for its turn, where a larger pool would have its login refused.
    share:
      poolMode === "transaction" && connectionLimit > 0
        ? Math.max(Math.floor(connectionLimit / pooler.instances), 1)
        : undefined,
  }));
  const sizes = poolSizes({
    setting: (name) =>
      view.primary?.report?.startParameters?.[name]?.running ?? view.configuration.postgres.parameters[name],
    pods: pooler.instances,
    transactionRoles: modes.filter(({ mode }) => mode === "transaction").length,
  });
  const { parameters } = parametersOf(view, pooler);
  const others = modes.filter(({ mode }) => mode !== pooler.mode);
  const defaults = {
    default_pool_size: String(sizes[pooler.mode]),
    max_client_conn: String(Math.max(1000, 2 * sizes.session)),
    ...((pooler.mode === "session" || others.length > 0) && IDLE_SESSION_POOLS),
  };
  return {
    defaults,
    parameters,
    roles: modes.flatMap(({ names, mode, share = Infinity }) => {
      const given = parameters.default_pool_size;
      const isLimited = share < Number(given ?? sizes[mode]);
      const poolSize = isLimited ? share : given === undefined ? sizes[mode] : undefined;
      return isLimited || mode !== pooler.mode ? names.map((name) => ({ name, mode, poolSize })) : [];
    }),
  };
}

/**
 * PgBouncer logs in for a client only with the very verifier that the server has, which these are once their Secrets
 * log in. They stay until a leader says that they are needless, as a promoted primary first has to make the poolers' role.
 */
function poolerUsers(view: View): PoolerInput["users"] {
  const logins = view.primary?.report?.logins;
  const isNeeded = logins ? logins.source?.admitsPoolers === false : presentPoolerInput(view)?.users !== undefined;
  if (!isNeeded) return undefined;
  return view.credentials?.sql.roles.map((role) => ({ name: currentLogin(role), verifier: role.verifier }));
}

export function poolerRefusals(view: View): (Stall | undefined)[] {
  const { pooler, roles = [] } = view.spec;
  if (!pooler) return [];
  const others = roles.filter(({ poolMode = pooler.mode }) => poolMode !== pooler.mode).map(({ name }) => name);
  const unnameable = others
    .filter((name) => !isPoolerKey(name))
    .map((name) =>
      stall(
        "InvalidParameter",
        `the poolMode of ${entryName("role", name)} has no effect, as PgBouncer can configure no name with an apostrophe or a line break`,
        "remove poolMode, or use a role with another name",
      ),
    );
  const asksForMore = pooler.readOnly || others.length > 0;
  return [
    parametersOf(view, pooler).refusal,
    ...unnameable,
    asksForMore ? checkProtocol(2, view, "for pooler.readOnly and for a role's poolMode") : undefined,
  ];
}

export function parametersOf(
  sources: Sources,
  { parameters = {} }: PoolerSpec,
): { parameters: Record<string, string>; refusal?: Stall } {
  const binding: Record<string, string> = requiresTls(sources) ? { client_tls_sslmode: "require" } : {};
  for (const [name, value] of Object.entries(parameters)) {
    const fault = poolerParameterFault(name, value);
    if (!fault) continue;
    const cause = `pooler.parameters: "${name}" ${fault}. The last good parameters stay in force`;
    const refusal = stall("InvalidParameter", cause, "correct or remove it");
    return { parameters: { ...presentPoolerInput(sources)?.parameters, ...binding }, refusal };
  }
  const settings = Object.entries(parameters).map(([name, value]) => [name, poolerSetting(value)] as const);
  return { parameters: { ...Object.fromEntries(settings), ...binding } };
}
