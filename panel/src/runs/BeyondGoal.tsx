/** Defects that the auditor found beyond a run's goal. Each becomes work with one click. */
import { api, inRun, type Schemas } from "../api/client";
import { useCanSteer } from "../api/rights";
import { Button } from "../ui/Button";
import { useAction } from "../ui/useAction";
import { Item } from "./Item";
import type { Run } from "./phases";
import { resumeRun } from "./ResumeDialog";

export function BeyondGoal({ run, section }: { run: Run; section: Schemas["Section"] }) {
  const notes = run.verdict?.findings.filter(({ kind }) => kind === "beyond_goal") ?? [];
  const codeOf = (test: string | null) => section.items.find(({ code }) => code === test)?.detail ?? "";
  return (
    <li>
      <div className="grow stack tight">
        <span>
          {section.title} <span className="muted">{section.summary}</span>
        </span>
        {notes.map((note) => (
          <Defect key={note.key} run={run} note={note} code={codeOf(note.test)} />
        ))}
      </div>
    </li>
  );
}

function Defect({ run, note, code }: { run: Run; note: Schemas["Finding"]; code: string }) {
  const keys = [note.key];
  const followUp = useAction(() => resumeRun(run, { mend_keys: keys }), "The agent will mend it.");
  const plan = useAction(
    () => api.POST("/api/v2/runs/{run_id}/plan", { params: inRun(run.id), body: { keys } }),
    "It is in the plan.",
  );
  const canSteer = useCanSteer(run) && !run.discarded;
  return (
    <div className="stack tight">
      <Item item={{ code: note.test ?? "", text: note.message, detail: code, tone: "warn" }} isCode />
      {canSteer && (
        <div className="row wrap">
          <Button busy={followUp.isPending} onClick={() => followUp.mutate()}>
            Mend it in a follow-up
          </Button>
          {run.project_id && (
            <Button busy={plan.isPending} onClick={() => plan.mutate()}>
              Add to the plan
            </Button>
          )}
        </div>
      )}
    </div>
  );
}
