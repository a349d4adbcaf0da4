import { GitMerge, MessageSquare, Square } from "lucide-react";
import { api, body, inRun } from "../api/client";
import { useCanSteer } from "../api/rights";
import { Button } from "../ui/Button";
import { FormDialog, openDialog } from "../ui/dialogs";
import { Checkbox, Input, TextArea } from "../ui/Form";
import { toast } from "../ui/toasts";
import { useAction } from "../ui/useAction";
import { causeOf, isWorking, type Run, STOPS } from "./phases";

/** The one click that a blocked run asks for, and the way to say more. */
export function Remedy({ run }: { run: Run }) {
  const canSteer = useCanSteer(run);
  const resume = useAction((approve: boolean) =>
    api.POST("/api/v2/runs/{run_id}/resume", { params: inRun(run.id), body: { approve } }),
  );
  if (!canSteer || !run.reason) return null;
  const { remedy, label } = STOPS[run.reason];
  const answer = () => openDialog(<ResumeDialog run={run} />);
  return (
    <>
      {remedy !== "answer" && (
        <Button icon={MessageSquare} onClick={answer}>
          {remedy === "approve" ? "Refuse" : "Message"}
        </Button>
      )}
      <Button
        look="primary"
        busy={resume.isPending}
        onClick={remedy === "answer" ? answer : () => resume.mutate(remedy === "approve")}
      >
        {label}
      </Button>
    </>
  );
}

function ResumeDialog({ run }: { run: Run }) {
  return (
    <FormDialog
      title="Resume with a message"
      about={causeOf(run)}
      submit="Resume"
      onSubmit={(form) =>
        api.POST("/api/v2/runs/{run_id}/resume", {
          params: inRun(run.id),
          body: {
            message: form.optional("message"),
            approve: form.flag("approve"),
            max_iterations: form.number("max_iterations"),
            max_cost: form.number("max_cost"),
          },
        })
      }
    >
      <TextArea label="Message to the agent" name="message" rows={4} />
      <div className="columns">
        <Input
          label="Iterations in all"
          name="max_iterations"
          type="number"
          min={run.iteration + 1}
          placeholder={`${run.limits.max_iterations}`}
        />
        <Input
          label="Cost limit in USD"
          name="max_cost"
          type="number"
          min={0.01}
          step="any"
          placeholder={`${run.limits.max_cost ?? "None"}`}
        />
      </div>
      {run.reason === "needs_approval" && <Checkbox label="Also approve the test changes" name="approve" />}
    </FormDialog>
  );
}

export function StopOrAccept({ run }: { run: Run }) {
  const params = inRun(run.id);
  const stop = useAction(() => api.POST("/api/v2/runs/{run_id}/stop", { params }));
  const accept = useAction(async () => {
    const landed = await body(api.POST("/api/v2/runs/{run_id}/accept", { params }));
    toast(`The work is now in ${landed.into}.`);
  });
  if (!useCanSteer(run) || run.phase === "blocked" || run.accepted_into) return null;
  return isWorking(run) ? (
    <Button icon={Square} busy={stop.isPending} onClick={() => stop.mutate()}>
      Stop
    </Button>
  ) : (
    <Button look="primary" icon={GitMerge} busy={accept.isPending} onClick={() => accept.mutate()}>
      Accept
    </Button>
  );
}
