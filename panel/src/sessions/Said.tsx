import { ShieldQuestion } from "lucide-react";
import { memo } from "react";
import { api, type Schemas } from "../api/client";
import { useRun } from "../api/queries";
import { RunRow } from "../runs/RunList";
import { Button } from "../ui/Button";
import { Diff } from "../ui/Diff";
import { listed } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Badge, Notice, type Tone } from "../ui/states";
import { useAction } from "../ui/useAction";

export type Message = Schemas["Message"];

interface Props {
  message: Message;
  isEditable: boolean;
}

export const Said = memo(function Said({ message, isEditable }: Props) {
  const { role, text, status, run_id } = message;
  switch (role) {
    case "user":
      return <p className="from-user verbatim">{text}</p>;
    case "agent":
      return <Markdown text={text} />;
    case "notice":
      return <Notice tone={status === "failed" ? "bad" : "plain"}>{text}</Notice>;
    case "run":
      return run_id && <HandedRun id={run_id} />;
    default:
      return status === "pending" ? (
        <Question message={message} isEditable={isEditable} />
      ) : (
        <Step message={message} />
      );
  }
});

const ENDINGS: Partial<Record<Message["status"], [string, Tone]>> = {
  allowed: ["Allowed", "plain"],
  denied: ["Denied", "plain"],
  failed: ["Failed", "bad"],
  aborted: ["Aborted", "plain"],
  interrupted: ["Interrupted", "plain"],
};

function Step({ message }: { message: Message }) {
  const { role, text, status, diff } = message;
  const [ending, tone] = ENDINGS[status] ?? [];
  // Only the tool's own result says that a change was made.
  const isApplied = role === "tool" && status === "done";
  return (
    <details className={`step ${isApplied ? "" : "unapplied"}`} open={isApplied && !!diff}>
      <summary>
        <code className="clip">{text}</code>
        {ending && (
          <Badge tone={tone}>
            {ending}
            {role === "tool" && diff && status !== "aborted" && status !== "interrupted" && ": not written"}
          </Badge>
        )}
      </summary>
      <div className="stack">
        <Effect message={message} />
      </div>
    </details>
  );
}

function Effect({ message: { diff, detail } }: { message: Message }) {
  return (
    <>
      {diff && <Diff text={diff} />}
      {(detail || !diff) && (
        <pre className="block" tabIndex={0}>
          {detail || "No output."}
        </pre>
      )}
    </>
  );
}

function Question({ message, isEditable }: Props) {
  const answer = useAction((allow: boolean) =>
    api.POST("/api/v2/sessions/{session_id}/permissions/{message_id}", {
      params: { path: { session_id: message.session_id, message_id: message.id } },
      body: { allow },
    }),
  );
  return (
    <div className="card padded stack question">
      <p className="row wrap">
        <ShieldQuestion className="warn" /> <strong>The agent asks for permission</strong>{" "}
        <code>{message.text}</code>
      </p>
      <Effect message={message} />
      {isEditable && (
        <div className="form-actions">
          <Button onClick={() => answer.mutate(false)}>Deny</Button>
          <Button look="primary" busy={answer.isPending} onClick={() => answer.mutate(true)}>
            Allow
          </Button>
        </div>
      )}
    </div>
  );
}

function HandedRun({ id }: { id: string }) {
  const run = useRun(id).data;
  return (
    run && (
      <ul className="card list">
        <RunRow run={run} />
        {run.left_out.length > 0 && (
          <li className="warn">It started without the uncommitted changes in {listed(run.left_out)}.</li>
        )}
      </ul>
    )
  );
}
