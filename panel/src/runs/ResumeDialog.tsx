import { navigate } from "wouter/use-browser-location";
import { api, body, inRun, type Schemas } from "../api/client";
import { FormDialog } from "../ui/dialogs";
import { type Entries, Input, Select, TextArea } from "../ui/Form";
import { AgentOptions, ClaimsField } from "./NewRunDialog";
import { isWorking, type Run } from "./phases";
import { isRemembered, RememberField } from "./Remember";
import { RivalNotice } from "./race";
import { controlFor, explained, isBroken } from "./remedies";
import { wordsIn } from "./words";

/** After an accept the work goes on in a linked run, which is then shown. */
export async function resumeRun(run: Run, request: Schemas["ResumeRequest"]): Promise<void> {
  const next = await body(api.POST("/api/v2/runs/{run_id}/resume", { params: inRun(run.id), body: request }));
  if (next.id !== run.id) navigate(`/runs/${next.id}`);
}

/** An answer to the run as it was shown. If somebody else has answered first, it is refused. */
export const decide = (run: Run, request: Schemas["ResumeRequest"]) =>
  resumeRun(run, { ...request, seen: { phase: run.phase, head: run.head, iteration: run.iteration } });

export function MessageDialog({ run }: { run: Run }) {
  const about = isWorking(run)
    ? "The agent gets this in its next turn. The run does not finish before that."
    : run.accepted_into
      ? `This starts a linked run from ${run.accepted_into}.`
      : run.is_answered
        ? "Ask more, or say what to change. The agent has its answer before it."
        : "The run goes on, on the same branch, and is proven again.";
  return (
    <FormDialog
      title={isWorking(run) ? "Steer the run" : "Follow up"}
      about={about}
      submit="Send"
      onSubmit={(form) => resumeRun(run, { message: wordsIn(form, "message"), remember: isRemembered(form) })}
    >
      <RivalNotice run={run} />
      <TextArea label="Message to the agent" name="message" rows={4} required />
      <RememberField />
    </FormDialog>
  );
}

const RULES = ["checks", "claims", "setup", "agent"];
const LIMITS = ["max_iterations", "max_time", "max_cost"];

export function ResumeDialog({ run, isMending }: { run: Run; isMending?: boolean }) {
  function send(form: Entries) {
    const minutes = form.number("max_time");
    // Extra limits alone do not answer a question.
    const isQuestion = run.cause && controlFor(run.cause).action === "answer";
    const changes = [...RULES, ...(isQuestion ? [] : LIMITS)];
    return decide(run, {
      message: changes.some(form.text) ? form.optional("message") : wordsIn(form, "message"),
      remember: isRemembered(form),
      max_iterations: form.number("max_iterations"),
      max_cost: form.number("max_cost"),
      max_time: minutes && minutes * 60,
      checks: form.lines("checks"),
      claims: form.lines("claims"),
      setup: form.optional("setup"),
      agent: form.optional("agent"),
    });
  }
  return (
    <FormDialog
      title={isMending ? "Change its checks, setup or agent" : "Resume with a message"}
      about={run.cause && explained(run.cause)}
      submit="Resume"
      onSubmit={send}
    >
      <RivalNotice run={run} />
      <TextArea label="Message to the agent" name="message" rows={4} />
      <RememberField />
      <div className="columns">
        <Input
          label="Iterations in all"
          name="max_iterations"
          type="number"
          min={run.iteration + 1}
          placeholder={`${run.limits.max_iterations}`}
        />
        <Input
          label="Minutes in all"
          name="max_time"
          type="number"
          min={Math.floor(run.seconds / 60) + 1}
          placeholder={`${Math.ceil(Number(run.limits.max_time) / 60)}`}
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
      <details open={isMending || isBroken(run.cause)}>
        <summary className="muted">Checks, setup and agent</summary>
        <div className="stack">
          <TextArea
            label="Checks"
            name="checks"
            className="mono"
            rows={2}
            hint="What is left empty stays as it is. The receipt records each change."
          />
          <ClaimsField />
          <Input label="Setup command" name="setup" className="mono" />
          <Select label="Agent" name="agent">
            <AgentOptions none={`Still ${run.agent}`} />
          </Select>
        </div>
      </details>
    </FormDialog>
  );
}
