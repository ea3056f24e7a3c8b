import { parseDuration } from "../../api/duration.ts";
import { inputName } from "../../api/names.ts";
import type { Secret } from "../../kube/resources.ts";
import { secretData } from "../../kube/secret-data.ts";
import { INPUT_KEY, type AgentInput, type Orders } from "../../wire/input.ts";
import { stableJson } from "../hash.ts";
import type { View } from "../view.ts";
import { metadataFor } from "./metadata.ts";

export function inputSecret(view: View): Secret {
  const { revision, postgres, tls, sql } = view.configuration;
  const input: AgentInput = { format: 1, revision, orders: ordersOf(view), postgres, tls, sql };
  return { metadata: metadataFor(view, inputName(view.name)), data: secretData({ [INPUT_KEY]: stableJson(input) }) };
}

function ordersOf({ spec, members, memo: { order }, durability }: View): Orders {
  const fenced = members.filter((member) => member.fenced || spec.hibernate).map(({ name }) => name);
  return {
    members: members.map(({ name }) => name),
    instances: spec.instances,
    durability,
    detectAfterMs: parseDuration(spec.failover.detectAfter),
    ...(order && { [order.kind]: { id: order.id, member: order.member } }),
    ...(fenced.length > 0 && { fenced }),
  };
}
