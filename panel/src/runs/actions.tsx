import {
  AppWindow,
  GitPullRequest,
  MessageSquare,
  RefreshCw,
  Square,
  Trash2,
  Undo2,
  Wrench,
} from "lucide-react";
import { api, inRun } from "../api/client";
import { useCanSteer } from "../api/rights";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { Menu, MenuItem } from "../ui/Menu";
import { Badge } from "../ui/states";
import { useAction } from "../ui/useAction";
import { RunApproval } from "./ApprovalDialog";
import { AcceptButton, chosenOf, isOpen, landingOf } from "./accepting";
import { fateOf, Undo } from "./autoLand";
import { DiscardDialog } from "./DiscardDialog";
import { PullRequestDialog } from "./landing";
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
  const update = useAction(() => landingOf(run).update());
  const takeReview = useAction(() => api.POST("/api/v2/runs/{run_id}/pr/follow-up", { params }));
  const accepted = run.accepted_into && (
    <Badge>
      {fateOf(run)} {fateOf(run) === "Accepted" ? "into" : "on"} {run.accepted_into}
    </Badge>
  );
  if (!useCanSteer(run)) return accepted;
  if (run.discarded) {
    return (
      <Button icon={Undo2} busy={restore.isPending} onClick={() => restore.mutate()}>
        Bring it back
      </Button>
    );
  }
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
      <AcceptButton run={run} />
      {run.accepted_into && <Undo run={run} />}
      <Menu label="More actions">
        {isOpen(run) && chosenOf(run) === run && (
          <MenuItem
            icon={GitPullRequest}
            onSelect={() => openDialog(<PullRequestDialog landing={landingOf(run)} />)}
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
        <MenuItem icon={Trash2} isDangerous onSelect={() => openDialog(<DiscardDialog run={run} />)}>
          Discard
        </MenuItem>
      </Menu>
    </>
  );
}
