import {
  AppWindow,
  GitMerge,
  GitPullRequest,
  MessageSquare,
  RefreshCw,
  Square,
  Trash2,
  Undo2,
  Wrench,
} from "lucide-react";
import { api, body, inRun } from "../api/client";
import { useCanSteer } from "../api/rights";
import { Button } from "../ui/Button";
import { confirm, openDialog } from "../ui/dialogs";
import { Menu, MenuItem } from "../ui/Menu";
import { Badge } from "../ui/states";
import { useAction } from "../ui/useAction";
import { RunApproval } from "./ApprovalDialog";
import { AcceptDialog, type Landing, PullRequestDialog } from "./landing";
import { PreviewDialog } from "./PreviewDialog";
import { isWorking, type Run } from "./phases";
import { decide, MessageDialog, ResumeDialog } from "./ResumeDialog";
import { controlFor } from "./remedies";

/** The one click that a blocked run asks for, and the way to say more. */
export function Remedy({ run }: { run: Run }) {
  const canSteer = useCanSteer(run);
  const resume = useAction(() => decide(run, {}));
  if (!canSteer || !run.cause || run.discarded) return null;
  const { action, label, more } = controlFor(run.cause);
  const answer = () => openDialog(<ResumeDialog run={run} />);
  const review = () => openDialog(<RunApproval run={run} />);
  const primary = { answer, approve: review, resume: () => resume.mutate() }[action ?? "resume"];
  return (
    <>
      {action !== "approve" && run.cause.keys.length > 0 && <Button onClick={review}>Review findings</Button>}
      {action === "resume" && (
        <Button icon={MessageSquare} onClick={answer}>
          {more ?? "Message"}
        </Button>
      )}
      <Button look="primary" busy={resume.isPending} onClick={primary}>
        {label}
      </Button>
    </>
  );
}

export function RunActions({ run }: { run: Run }) {
  const params = inRun(run.id);
  const stop = useAction(() => api.POST("/api/v2/runs/{run_id}/stop", { params }));
  const restore = useAction(() =>
    api.POST("/api/v2/runs/{run_id}/discard", { params, body: { undo: true } }),
  );
  const landing: Landing = {
    projectId: run.project_id,
    squash: run.squash,
    summary: summaryOf(run),
    hasRequest: !!run.pull_request,
    preview: () => body(api.GET("/api/v2/runs/{run_id}/accept", { params })),
    accept: async (options) => [
      await body(api.POST("/api/v2/runs/{run_id}/accept", { params, body: { ...options, head: run.head } })),
    ],
    update: (into) => api.POST("/api/v2/runs/{run_id}/update", { params, body: { into } }),
    publish: async (options) => [await body(api.POST("/api/v2/runs/{run_id}/pr", { params, body: options }))],
  };
  const update = useAction(() => landing.update());
  const takeReview = useAction(() => api.POST("/api/v2/runs/{run_id}/pr/follow-up", { params }));
  const accepted = run.accepted_into && <Badge>Accepted into {run.accepted_into}</Badge>;
  if (!useCanSteer(run)) return accepted;
  if (run.discarded) {
    return (
      <Button icon={Undo2} busy={restore.isPending} onClick={() => restore.mutate()}>
        Bring it back
      </Button>
    );
  }
  const isOpen = run.phase === "done" && !run.accepted_into && !run.is_answered;
  const showPreview = () => openDialog(<PreviewDialog run={run} />);
  const hasWork = run.head !== run.base && !run.is_answered;
  const isApplication = run.has_preview || run.verdict?.claims.some(({ kind }) => kind === "page");
  return (
    <>
      {accepted}
      {hasWork && isApplication && (
        <Button icon={AppWindow} onClick={showPreview}>
          Preview
        </Button>
      )}
      {run.phase !== "blocked" && (
        <Button icon={MessageSquare} onClick={() => openDialog(<MessageDialog run={run} />)}>
          {isWorking(run) ? "Steer" : "Follow up"}
        </Button>
      )}
      {isWorking(run) && (
        <Button icon={Square} busy={stop.isPending} onClick={() => stop.mutate()}>
          Stop
        </Button>
      )}
      {isOpen && (
        <Button look="primary" icon={GitMerge} onClick={() => openDialog(<AcceptDialog landing={landing} />)}>
          Accept
        </Button>
      )}
      <Menu label="More actions">
        {isOpen && (
          <MenuItem
            icon={GitPullRequest}
            onSelect={() => openDialog(<PullRequestDialog landing={landing} />)}
          >
            {run.pull_request ? "Update the pull request" : "Open a pull request"}
          </MenuItem>
        )}
        {run.pull_request && !run.accepted_into && (
          <MenuItem icon={MessageSquare} onSelect={takeReview.mutate}>
            Take its review as a follow-up
          </MenuItem>
        )}
        {!isWorking(run) && !run.accepted_into && !run.is_answered && run.iteration > 0 && (
          <MenuItem icon={RefreshCw} onSelect={update.mutate}>
            Bring in {run.base_branch ?? "the current branch"}
          </MenuItem>
        )}
        {!isWorking(run) && !run.accepted_into && (
          <MenuItem icon={Wrench} onSelect={() => openDialog(<ResumeDialog run={run} isMending />)}>
            Change its checks, setup or agent
          </MenuItem>
        )}
        {hasWork && !isApplication && (
          <MenuItem icon={AppWindow} onSelect={showPreview}>
            Preview the application
          </MenuItem>
        )}
        <MenuItem icon={Trash2} isDangerous onSelect={() => discard(run)}>
          Discard
        </MenuItem>
      </Menu>
    </>
  );
}

function summaryOf({ verdict, head, standing }: Run): string {
  const files = verdict?.sections.find(({ label }) => label === "file")?.summary ?? "the work";
  return `${standing.label} at ${head.slice(0, 7)}: ${files}.`;
}

const discard = (run: Run) =>
  confirm(
    "Discard this run?",
    "It stops, and leaves every list, with its tree and its branch. For 30 days you can bring it back.",
    "Discard",
    () => api.POST("/api/v2/runs/{run_id}/discard", { params: inRun(run.id) }),
  );
