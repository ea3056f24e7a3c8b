// Which side of a cluster is live. The data decides that, and the operator follows.
import { annotations, labels, reportsName } from "../../../api/names.ts";
import type { KubeObject } from "../../../api/resources.ts";
import { absencesOfSide, sideOf, termOf, type Course, type Side } from "../../../wire/sides.ts";
import { merged } from "../../backups/periods.ts";
import { sideStateOf, type OperatorState } from "../operator-state.ts";
import { readReport } from "../readers.ts";
import { named, type Snapshot } from "../snapshot.ts";

type Sided = { side: Side; state: OperatorState };

export const isLive = ({ side, state }: Sided): boolean => side === sideOf(state.term);

/** Of a member's pod or PVC. The upgraded copy belongs to the new side before its label says so. */
export function sideOfObject({ metadata }: KubeObject, { online }: OperatorState): Side {
  if (online?.member && metadata.labels?.[labels.member] === online.member) return sideOf(online.from + 1);
  return metadata.labels?.[labels.side] === "b" ? "b" : "a";
}

export const sideLabels = ({ side }: Pick<Sided, "side">): Record<string, string> =>
  side === "a" ? {} : { [labels.side]: side };

/** For a selector that is to take one side's members. */
export const sideExpression = ({ side }: Pick<Sided, "side">): { key: string; operator: string; values?: string[] } =>
  side === "a" ? { key: labels.side, operator: "DoesNotExist" } : { key: labels.side, operator: "In", values: [side] };

/** So that the PVCs alone tell which side is live. */
export const termStamp = ({ state: { term } }: Pick<Sided, "state">): Record<string, string> =>
  term ? { [annotations.term]: String(term) } : {};

function reportedCourses({ cluster, objects }: Snapshot): Course[] {
  const texts = Object.values(named(objects.configMaps, reportsName(cluster.metadata.name))?.data ?? {});
  return texts.flatMap((text) => readReport(text)?.upgrade ?? []);
}

/** The state, with the sides changed over if a cutover has been made that it does not know of. */
export function followTerm(snapshot: Snapshot, state: OperatorState): OperatorState {
  const { term: known = 0, online } = state;
  const courses = reportedCourses(snapshot);
  const course = online?.other && courses.find((each) => each.id === online.id && termOf(each) === known + 1);
  if (online && course) return changeOver(state, { ...online, turns: course.turns });
  // Only state that was lost, or put back from a copy, can be behind these. What it has decided about the sides is void.
  const stamps = snapshot.objects.claims.map(({ metadata }) => Number(metadata.annotations?.[annotations.term]) || 0);
  const term = Math.max(known, ...stamps, ...courses.map(termOf));
  return term === known
    ? state
    : { ...state, ...sideStateOf({ members: {} }), term, online: undefined, dismantling: undefined };
}

function changeOver(state: OperatorState, online: NonNullable<OperatorState["online"]>): OperatorState {
  const term = termOf(online);
  const [leaving, coming] = [sideStateOf(state), sideStateOf({ members: {}, ...online.other })];
  const { pins } = leaving;
  return {
    ...state,
    ...coming,
    term,
    absences: merged([...(coming.absences ?? []), ...absencesOfSide(online, sideOf(term))]),
    // No other change of the Services is to follow that of the write Service closely.
    route: coming.route && { ...coming.route, since: online.turns.at(-1) },
    formerPins: { ...state.formerPins, ...(pins && { [pins.version]: pins }) },
    online: { ...online, other: leaving },
  };
}
