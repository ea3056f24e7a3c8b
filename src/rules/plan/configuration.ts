// What the agents are to configure: the user's settings, and the defaults that follow from the spec.
import type { ClusterSpec } from "../../api/cluster.ts";
import { inputName } from "../../api/names.ts";
import { reservedParameters } from "../../api/parameters.ts";
import { parseQuantity } from "../../api/quantity.ts";
import { decode } from "../../wire/codec.ts";
import { agentInput, INPUT_KEY, OTHER_INPUT_KEY, type AgentInput } from "../../wire/input.ts";
import type { Side } from "../../wire/sides.ts";
import { stall, type Stall } from "./finding.ts";
import { hash } from "./hash.ts";
import type { Instance } from "./lifecycle/instance.ts";
import { walBudgetBytes } from "./lifecycle/sizes.ts";
import type { Group } from "./lifecycle/topology.ts";
import { memoizeByText } from "./memoize.ts";
import { named, type Snapshot } from "./snapshot.ts";
import { joinRules, rolesWithLogins, secretRules, withLogins } from "./sql/hba-rules.ts";
import { tablespaceDefaults, withTablespaces } from "./tablespaces/input.ts";
import { hbaOf } from "./tls.ts";

export interface Configuration extends Pick<AgentInput, "revision" | "postgres" | "tls" | "sql"> {
  /** Why the spec's parameters are not the ones here. */
  refusal?: Stall;
}

const MIB = 2 ** 20;
const PARAMETER_NAME = /^[a-z_][a-z0-9_$]*(\.[a-z_][a-z0-9_$]*)*$/;

const readInput = memoizeByText((base64) => {
  const decoded = decode(agentInput, Buffer.from(base64, "base64").toString());
  return decoded.ok ? decoded.value : undefined;
});

/** By default, that of the side which was live when it was written. */
export function presentInput(seen: Pick<Snapshot, "cluster" | "objects"> & { side?: Side }): AgentInput | undefined {
  const { data } = named(seen.objects.secrets, inputName(seen.cluster.metadata.name)) ?? {};
  const input = readInput(data?.[INPUT_KEY] ?? "");
  const isOfOther = seen.side !== undefined && seen.side !== (input?.side ?? "a");
  return isOfOther ? readInput(data?.[OTHER_INPUT_KEY] ?? "") : input;
}

export function configurationOf(snapshot: Snapshot, version: number, group: Group, members: Instance[]): Configuration {
  const { spec } = snapshot.cluster;
  const present = presentInput(snapshot);
  const blank = { tls: { ca: "", certificate: "", key: "" }, sql: { roles: [], databases: [] } };
  const credentials = snapshot.credentials ?? present ?? blank;
  const [tls, sql] = [credentials.tls, withTablespaces(credentials.sql, snapshot.cluster, members)];

  const given = Object.entries(spec.postgres.parameters ?? {});
  // This bounds how old a commit can get before it is archived. An idle server closes no segment.
  const defaults = {
    ...walDefaults(walBudgetBytes(group, members)),
    ...tablespaceDefaults(spec),
    ...(spec.backups?.repositories[0] && { archive_timeout: "60s" }),
  };
  const refusal = refusalOf(given);
  const parameters = refusal
    ? (present?.postgres.parameters ?? defaults)
    : { ...defaults, ...Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), settingOf(value)])) };

  const hbaFrom = secretRules(snapshot, present?.postgres).rules;
  const rules = joinRules(hbaOf(snapshot), hbaFrom);
  const rotating = rolesWithLogins(sql.roles, snapshot.objects.secrets, rules);
  const hba = rules.flatMap((rule) => withLogins(rule, rotating));

  const postgres = { version, parameters, hba, ...(hbaFrom && { hbaFrom }), initdb: spec.postgres.initdb };
  return { revision: hash([postgres, tls, sql]), postgres, tls, sql, refusal };
}

/** YAML reads a bare `off` as false, and not every parameter that takes `off` takes `false`. */
export function settingOf(value: string | number | boolean): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  return String(value);
}

/** The CRD cannot type a map of parameters, so it may hold anything. `lastSpelling` is how the map last has this name. */
export function parameterFault(spelling: string, value: unknown, lastSpelling: string | undefined): string | undefined {
  const name = spelling.toLowerCase();
  if (!PARAMETER_NAME.test(name)) return "is not the name of a parameter";
  if (reservedParameters.includes(name)) return "is set by Howdah, whose promises rest on it";
  if (lastSpelling !== spelling) return "is given twice, in different letter case";
  if (!["string", "number", "boolean"].includes(typeof value)) return "must be a string, a number or a boolean";
  return typeof value === "string" && /[\n\r\0]/.test(value) ? "must be one line" : undefined;
}

function refusalOf(parameters: [string, unknown][]): Stall | undefined {
  const lastSpelling = new Map(parameters.map(([name]) => [name.toLowerCase(), name]));
  for (const [name, value] of parameters) {
    const fault = parameterFault(name, value, lastSpelling.get(name.toLowerCase()));
    if (!fault) continue;
    const cause = `postgres.parameters: "${name}" ${fault}. The last good parameters stay in force`;
    return stall("InvalidParameter", cause, "correct or remove it");
  }
  return undefined;
}

function megabytes(bytes: number, least: number, most = Infinity): string {
  return `${Math.min(Math.max(Math.floor(bytes / MIB), least), most)}MB`;
}

/** These go with the pod, which keeps them for its life. */
export function memoryDefaults({ resources }: ClusterSpec): Record<string, string> {
  const memory = parseQuantity(resources?.requests?.memory ?? resources?.limits?.memory ?? 0);
  if (memory === 0) return {};
  return {
    shared_buffers: megabytes(memory / 4, 16),
    effective_cache_size: megabytes((memory * 3) / 4, 16),
    maintenance_work_mem: megabytes(memory / 16, 16, 2048),
  };
}

/** Whatever keeps WAL has its part of the budget. */
function walDefaults(budget: number): Record<string, string> {
  return {
    max_slot_wal_keep_size: megabytes((budget * 2) / 3, 64),
    max_wal_size: megabytes(budget / 3, 48, 16_384),
    min_wal_size: megabytes(budget / 12, 32, 1024),
  };
}
