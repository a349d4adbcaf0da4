import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Ban, MessageSquare, Stamp } from "lucide-react";
import { lazy } from "react";
import { Link } from "wouter";
import { api, everything, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { canEdit } from "../api/rights";
import { ApprovalDialog } from "../runs/ApprovalDialog";
import { isRemembered, RememberField } from "../runs/Remember";
import { controlFor, explained } from "../runs/remedies";
import { wordsIn } from "../runs/words";
import { Button } from "../ui/Button";
import { confirm, FormDialog, openDialog } from "../ui/dialogs";
import { TextArea } from "../ui/Form";
import { counted, dollars, firstLine, spoken } from "../ui/format";
import { Menu, MenuItem } from "../ui/Menu";
import { Badge } from "../ui/states";
import { Time } from "../ui/Time";
import { useAction } from "../ui/useAction";

const TaskReceipt = lazy(() => import("./TaskReceipt"));

type Task = Schemas["Task"];

const TONES = {
  planning: "info",
  pending: "plain",
  queued: "plain",
  running: "info",
  blocked: "warn",
  done: "good",
  cancelled: "plain",
} as const;

export const useTasks = (filter: { project_id?: string; status?: Task["status"] }, most: number) =>
  useQuery({
    queryKey: ["tasks", filter, most],
    queryFn: () =>
      everything((query) => api.GET("/api/v2/tasks", { params: { query: { ...query, ...filter } } }), most),
    placeholderData: keepPreviousData,
  });

export function TaskRow({ task }: { task: Task }) {
  const project = useProject(task.project_id);
  const { goal, status, reason, progress } = task;
  const detail = task.cause ? explained(task.cause) : task.detail;
  const params = { path: { task_id: task.id } };
  const send = (body: Schemas["TaskResumeRequest"]) =>
    api.POST("/api/v2/tasks/{task_id}/resume", {
      params,
      body: { ...body, seen: { status, order: task.order } },
    });
  const resume = useAction(send);
  const review = (dispute: Schemas["Dispute"]) =>
    openDialog(
      <ApprovalDialog
        subject={[task.id, task.order.number]}
        read={async () => dispute}
        approve={() => send({ approve_keys: task.cause?.keys })}
        refuse={send}
      />,
    );
  const control = task.cause ? controlFor(task.cause) : undefined;
  const dispute = progress?.dispute;
  const [label, act] = dispute
    ? ["Review the findings", () => review(dispute)]
    : control?.action === "answer"
      ? [control.label, () => answer()]
      : ["Resume", () => resume.mutate({})];
  const answer = () =>
    openDialog(
      <FormDialog
        title="Resume with a message"
        about={detail}
        submit="Resume"
        onSubmit={(form) => send({ message: wordsIn(form, "message"), remember: isRemembered(form) })}
      >
        <TextArea label="Message to the agent" name="message" rows={4} required />
        <RememberField />
      </FormDialog>,
    );
  const cancel = () =>
    confirm(
      "Cancel this task?",
      "Its runner stops, and keeps the work so far on a branch.",
      "Cancel the task",
      () => api.POST("/api/v2/tasks/{task_id}/cancel", { params }),
    );
  const facts = progress && [
    `on ${progress.runner}`,
    counted(progress.iteration, "iteration"),
    progress.cost_usd !== null && dollars(progress.cost_usd),
    progress.branch,
  ];
  return (
    <li className="top blocked-run">
      <div className="grow stack tight">
        <div className="row wrap">
          <strong className="clip">{firstLine(goal)}</strong>
          <Badge tone={TONES[status]}>{spoken(reason ?? status)}</Badge>
        </div>
        {detail && <p className="run-cause">{detail}</p>}
        <small>
          <Link href={`/projects/${task.project_id}/tasks`} className="plain">
            {project?.name}
          </Link>
          {facts?.filter(Boolean).map((fact) => ` · ${fact}`)} · <Time at={progress?.at ?? task.created_at} />
        </small>
      </div>
      <div className="row">
        {progress?.pull_request?.match(/^https?:\/\//) && (
          <a href={progress.pull_request} className="button" target="_blank" rel="noopener noreferrer">
            Pull request
          </a>
        )}
        {status === "done" && (
          <Button icon={Stamp} onClick={() => openDialog(<TaskReceipt id={task.id} />)}>
            Receipt
          </Button>
        )}
        {canEdit(project) && status === "blocked" && (
          <Button look="primary" busy={resume.isPending} onClick={act}>
            {label}
          </Button>
        )}
        {canEdit(project) && status !== "done" && status !== "cancelled" && (
          <Menu label={`Actions for ${firstLine(goal)}`}>
            {status === "blocked" && (
              <MenuItem icon={MessageSquare} onSelect={answer}>
                Resume with a message
              </MenuItem>
            )}
            <MenuItem icon={Ban} isDangerous onSelect={cancel}>
              Cancel
            </MenuItem>
          </Menu>
        )}
      </div>
    </li>
  );
}
