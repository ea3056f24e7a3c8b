// What the verbs that ask for a rollout have in common. The rollout does the work: they lift its policy, and watch.
import { listed, stall } from "../finding.ts";
import type { Member } from "../members/members.ts";
import { isEnding } from "../pod-state.ts";
import { awaitConfiguration, pendingUpdates } from "../rollout/rollout.ts";
import { memberNamed } from "../view.ts";
import { isPast } from "./steps.ts";
import { complete, type Running, type Advance, type Verb } from "./verb.ts";

export const rolloutVerb: Verb = { locks: () => ["primary", "members"], steps, advance };

/** The step that updates a member has that member's name as its key. */
function steps({ run }: Running): Record<string, string> {
  const updates = run.members.map((name) => [name, `Update ${name}`] as const);
  const surge = run.rollout?.method === "Surge";
  return {
    ...(surge && { addSpare: "Add a spare member" }),
    ...Object.fromEntries(updates.slice(0, -1)),
    ...((surge || updates.length > 1) && { switchOver: "Switch over" }),
    ...Object.fromEntries(updates.slice(-1)),
    ...(surge && { removeSpare: "Remove the spare member" }),
  };
}

function advance(running: Running): Advance<string> {
  const { view, run } = running;
  const { members, everyone, spec } = view;
  const pending = pendingUpdates(view).map(({ member }) => member);
  const isUpdated = (member: Member | undefined): boolean =>
    !member || (member.healthy && !isEnding(member.pod) && !pending.includes(member) && !member.misfit);
  const allUpdated = members.every(isUpdated);
  const keys = Object.keys(steps(running));
  if (everyone.length === spec.instances && allUpdated && !awaitConfiguration(view))
    return { ...complete("Every member is up to date"), done: keys };

  const holds: Record<string, boolean> = {
    ...Object.fromEntries(run.members.map((name) => [name, isUpdated(memberNamed(view, name))])),
    addSpare: allUpdated || members.some(({ name, notes }) => notes.joined && !run.members.includes(name)),
    switchOver: view.primary?.name !== run.members.at(-1) && view.serving !== undefined,
  };
  // No standby streams during the switchover, and its update is not to be done again for that.
  const done = keys.filter((key) => holds[key] || isPast(run, key));
  const fenced = members.filter((member) => member.fenced);
  const cause = `an operation cannot finish while ${listed(fenced)} is fenced`;
  const remedy = `take ${listed(fenced)} out of spec.fenced, or cancel the operation`;
  const finding = fenced.length > 0 ? stall("Fenced", cause, remedy) : undefined;
  return { phase: "Running", message: "", done, step: keys.find((key) => !done.includes(key)), finding };
}
