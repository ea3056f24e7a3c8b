import type { ReactNode } from "react";
import type { Applied, ClusterView } from "../../../model/console.ts";
import { inWords } from "../../../model/timeline.ts";
import { hrefOf, useRoute } from "../browser.ts";
import { Steps, StopButton, TONES } from "../cluster/tasks.tsx";
import { capitalized } from "../format.ts";
import { Health, Mark, Prose, State } from "../parts/marks.tsx";
import { clusterPath, useLive } from "../server.ts";

export function Progress({ applied, onClose }: { applied: Applied; onClose: () => void }): ReactNode {
  const { namespace, cluster: name } = applied;
  const { data: view, error } = useLive<ClusterView>(clusterPath({ namespace, name }), 500);
  const [, shown] = useRoute();
  const task = view?.tasks.find((each) => each.name === applied.task);
  const settling = !applied.task && view && view.status.observedGeneration >= (applied.generation ?? 0);
  const isDone = task ? task.ended : settling && view.summary.activity === undefined;
  return (
    <>
      <div className="content" tabIndex={-1}>
        <div className="title" role="status">
          {task ? (
            <State tone={TONES[task.phase]}>{task.phase}</State>
          ) : settling ? (
            <Health cluster={view.summary} />
          ) : (
            <State tone="busy">Applied</State>
          )}
          <code>{applied.task ?? name}</code>
        </div>
        {task ? (
          <Steps task={task} />
        ) : settling ? (
          <Settling view={view} />
        ) : (
          <p>Waiting for the operator to take it up.</p>
        )}
        {error && <p className="error">{error.message}</p>}
      </div>
      <footer>
        {task && <StopButton task={task} namespace={namespace} />}
        <span className="spacer faint">{!isDone && "It goes on if you close this."}</span>
        <button type="button" className={isDone && shown === name ? "primary" : undefined} onClick={onClose}>
          Close
        </button>
        {shown !== name && (
          <a className="button primary" href={hrefOf(namespace, name)}>
            Open {name}
          </a>
        )}
      </footer>
    </>
  );
}

/** A change of the spec has no steps of its own, so the members stand for them. */
function Settling({ view: { summary } }: { view: ClusterView }): ReactNode {
  return (
    <div className="progress">
      <ol className="steps">
        {summary.members.map(({ name, role, state, tone, pending }) => (
          <li key={name}>
            <Mark tone={tone} />
            <div>
              {name} <span className="faint">{role}</span>
            </div>
            <span className="faint">{inWords(state) + (pending.length > 0 ? ", restart due" : "")}</span>
          </li>
        ))}
      </ol>
      {summary.concerns.map(({ text, remedy }) => (
        <p key={text}>
          <Prose text={capitalized(remedy ? `${text} Remedy: ${remedy}` : text)} />
        </p>
      ))}
    </div>
  );
}
