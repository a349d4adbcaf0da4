/** Overruling findings or sending the work back, for a run and for a task alike. */
import { useQuery } from "@tanstack/react-query";
import { lazy } from "react";
import { api, body, inRun, type Schemas } from "../api/client";
import { Button } from "../ui/Button";
import { FormDialog, openDialog, useClose } from "../ui/dialogs";
import { TextArea } from "../ui/Form";
import { Loaded, Notice } from "../ui/states";
import type { Run } from "./phases";
import { isRemembered, RememberField } from "./Remember";
import { decide } from "./ResumeDialog";
import { Finding } from "./Verdict";
import { wordsIn } from "./words";

const Diff = lazy(async () => ({ default: (await import("../ui/Diff")).Diff }));

interface Props {
  /** Names the work as it was when the dialog opened. The decision is about just that. */
  subject: unknown[];
  read(): Promise<Schemas["Dispute"]>;
  approve(): Promise<unknown>;
  refuse(request: { message: string; remember: string[] }): Promise<unknown>;
}

/** Says what the person decides. To approve a changed test agrees with the agent; all else overrules a finding. */
function wordsFor(findings: Schemas["Finding"][]) {
  if (findings.every(({ approvable }) => approvable)) {
    return {
      title: "Approve the changed tests?",
      about: "Approve them if your goal needs them to change. Otherwise send the work back.",
      submit: "Approve",
      refusal: "This is not approved.",
    };
  }
  const whose = findings.every(({ is_objection }) => is_objection) ? "the auditor" : "these findings";
  return {
    title: `Overrule ${whose}?`,
    about: `If you overrule ${whose}, the work goes on as it is. If you send it back, the agent must mend it.`,
    submit: "Overrule",
    refusal: "I do not overrule the findings.",
  };
}

export function ApprovalDialog({ subject, read, approve, refuse }: Props) {
  const close = useClose();
  const query = useQuery({
    queryKey: ["dispute", ...subject],
    queryFn: read,
    staleTime: "static",
    gcTime: 0,
  });
  const words = query.data && wordsFor(query.data.findings);
  function askForReason() {
    close();
    void openDialog(
      <FormDialog
        title="Send back"
        about="The work goes back to the agent, with your reason."
        submit="Send back"
        onSubmit={(form) => {
          const reason = wordsIn(form, "reason");
          return refuse({
            message: `${words?.refusal} ${reason}`,
            remember: isRemembered(form) ? [reason] : [],
          });
        }}
      >
        <TextArea label="Reason" name="reason" rows={4} required />
        <RememberField />
      </FormDialog>,
    );
  }
  return (
    <FormDialog
      title={words?.title ?? "Review the findings"}
      about={words?.about}
      isWide
      submit={words?.submit}
      beside={words && <Button onClick={askForReason}>Send back</Button>}
      onSubmit={async () => !!query.data && approve()}
    >
      <Loaded query={query}>
        {({ findings, diff, agent_reason, opinion }) => (
          <>
            <Notice tone="plain">
              <strong>The agent's reason</strong>
              <p className="verbatim">{agent_reason ?? "It gave none."}</p>
            </Notice>
            {opinion && (
              <Notice tone="plain">
                <strong>The auditor's opinion</strong>
                <p className="verbatim">{opinion}</p>
              </Notice>
            )}
            <Diff
              text={diff}
              remarks={findings.map((finding) => ({
                ...finding,
                content: <Finding finding={finding} isToDecide />,
              }))}
            />
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}

export function RunApproval({ run }: { run: Run }) {
  const keys = run.cause?.keys ?? [];
  async function read() {
    const params = inRun(run.id);
    const { text, problem } = await body(
      api.GET("/api/v2/runs/{run_id}/diff", { params: { ...params, query: { disputed: true } } }),
    );
    if (problem) throw new Error(problem);
    if ((await body(api.GET("/api/v2/runs/{run_id}", { params }))).head !== run.head)
      throw new Error("The run has gone on since you looked. Close this, and look again.");
    return {
      findings: run.verdict?.findings.filter(({ key }) => keys.includes(key)) ?? [],
      diff: text,
      agent_reason: run.agent_reason,
      opinion: run.verdict?.audit?.test_changes || run.verdict?.audit?.advice || null,
    };
  }
  return (
    <ApprovalDialog
      subject={[run.id, run.head]}
      read={read}
      approve={() => decide(run, { approve_keys: keys })}
      refuse={(request) => decide(run, request)}
    />
  );
}
