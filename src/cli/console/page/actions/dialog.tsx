// Every action goes the same way: a form, a review of what will be applied, and its progress.
import { useEffect, useRef, useState, type ReactNode } from "react";
import type { Action, Applied, Proposal } from "../../../model/console.ts";
import { Notice } from "../parts/marks.tsx";
import { ask } from "../server.ts";
import { Field } from "./fields.tsx";
import { Progress } from "./progress.tsx";
import { Review } from "./review.tsx";

interface Props {
  title: string;
  /** The label of the button that applies it. */
  verb: string;
  /** Absent while the form does not make sense. */
  action: Action | undefined;
  onClose: () => void;
  /** Offers to go on with the reviewed YAML in the form. */
  onEditYaml?: (yaml: string) => void;
  children: ReactNode;
}

const STAGES = ["Choose", "Review", "Follow"];

export function ActionDialog({ title, verb, action, onClose, onEditYaml, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [proposal, setProposal] = useState<Proposal>();
  const [applied, setApplied] = useState<Applied>();
  const [confirmation, setConfirmation] = useState("");
  const [error, setError] = useState<Error>();
  const [busy, setBusy] = useState(false);
  const stage = applied ? 2 : proposal ? 1 : 0;
  const name = action && "cluster" in action ? action.cluster : "";
  const blocked = proposal
    ? proposal.refusal !== undefined || (proposal.danger !== undefined && confirmation !== name)
    : !action;

  useEffect(() => dialog.current?.showModal(), []);
  // A review takes the focus itself, so that a second Enter does not apply what nobody has read.
  useEffect(() => {
    const first = dialog.current?.querySelector<HTMLElement>(":is(textarea, input:not([type=radio]), input:checked)");
    (first ?? dialog.current?.querySelector<HTMLElement>(".content"))?.focus({ preventScroll: true });
  }, [stage]);

  const advance = async (): Promise<void> => {
    setError(undefined);
    setBusy(true);
    try {
      if (proposal) setApplied(await ask<Applied>(`/proposals/${proposal.id}`, { confirmation }));
      else setProposal(await ask<Proposal>("/proposals", action));
    } catch (failure) {
      setError(failure as Error);
    }
    setBusy(false);
  };
  const back = (): void => {
    setProposal(undefined);
    setConfirmation("");
    setError(undefined);
  };
  const close = (): void => dialog.current?.close();

  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy && !blocked && !applied) void advance();
        }}
      >
        <header>
          <h2>{title}</h2>
          <ol className="stages">
            {STAGES.map((label, index) => (
              <li key={label} aria-current={index === stage ? "step" : undefined}>
                {label}
              </li>
            ))}
          </ol>
        </header>
        {applied ? (
          <Progress applied={applied} onClose={close} />
        ) : (
          <>
            <div className="content" tabIndex={-1}>
              {proposal ? <Review proposal={proposal} /> : children}
            </div>
            {(error ?? (proposal?.danger && !proposal.refusal)) && (
              <div className="last-word">
                {error && <Notice tone="bad" title={error.message} />}
                {proposal?.danger && !proposal.refusal && (
                  <Notice tone="warn" title={proposal.danger}>
                    <Field label={`To go on, type ${name}`} value={confirmation} set={setConfirmation} />
                  </Notice>
                )}
              </div>
            )}
            <footer>
              {proposal && (
                <button type="button" onClick={back}>
                  Back
                </button>
              )}
              {proposal && onEditYaml && (
                <button
                  type="button"
                  onClick={() => {
                    onEditYaml(proposal.yaml);
                    back();
                  }}
                >
                  Edit as YAML
                </button>
              )}
              <span className="spacer" />
              <button type="button" onClick={close}>
                Cancel
              </button>
              <button className={proposal?.danger ? "danger" : "primary"} disabled={blocked} aria-busy={busy}>
                {proposal ? verb : "Review"}
              </button>
            </footer>
          </>
        )}
      </form>
    </dialog>
  );
}
