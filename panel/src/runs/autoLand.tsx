/** What `[auto_land]` made of a run, and the way back. */
import { GitPullRequest, Undo2 } from "lucide-react";
import { api, body, inRun, type Schemas } from "../api/client";
import { useCanSteer } from "../api/rights";
import { Button } from "../ui/Button";
import { FormDialog, openDialog } from "../ui/dialogs";
import { type Entries, TextArea } from "../ui/Form";
import { firstLine } from "../ui/format";
import { Notice } from "../ui/states";
import { toast } from "../ui/toasts";
import type { Run } from "./phases";

type Landing = Schemas["AutoLanding"];

const TONES = {
  waiting: "info",
  held_back: "warn",
  would_land: "info",
  landed: "good",
  published: "good",
} as const;

export const fateOf = (run: Run) =>
  run.reverted_as ? "Reverted" : run.auto_land?.status === "landed" ? "Landed by itself" : "Accepted";

export function AutoLandNotice({ run, landing }: { run: Run; landing: Landing }) {
  const { to, paths, max_lines } = landing.rule;
  return (
    <Notice
      tone={
        run.reverted_as || (run.accepted_into && landing.status !== "landed")
          ? "plain"
          : TONES[landing.status]
      }
    >
      <strong>
        {landing.summary}
        {run.reverted_as && ", and was reverted"}
      </strong>
      {landing.held_back.map(({ text }) => (
        <p key={text}>{text}</p>
      ))}
      <p className="muted">
        The rule: proven work of at most {max_lines} lines in <code>{paths.join(", ")}</code>, to{" "}
        <code>{to}</code>.
      </p>
    </Notice>
  );
}

export function AutoLandLines({
  landing,
  isAccepted,
  isReverted,
}: {
  landing: Landing;
  isAccepted: boolean;
  isReverted: boolean;
}) {
  if (isAccepted && landing.status !== "landed") return null;
  return (
    <p className="run-cause">
      <strong>
        {landing.summary}
        {isReverted && ", and was reverted"}.
      </strong>{" "}
      {landing.held_back.map(({ text }) => text).join(" ")}
    </p>
  );
}

/** Work on a branch is reverted here, and a pull request is closed on its forge. */
export function Undo({ run }: { run: Run }) {
  const canSteer = useCanSteer(run);
  if (!run.accepted_into) return <RequestLink url={run.pull_request} />;
  if (!canSteer || run.reverted_as || run.is_answered || run.member_repos.length) return null;
  return <RevertButton id={run.id} title={firstLine(run.goal)} branch={run.accepted_into} />;
}

export function RequestLink({ url }: { url: string | null }) {
  if (!url?.match(/^https?:\/\//)) return null;
  return (
    <a className="button" href={url} target="_blank" rel="noopener noreferrer">
      <GitPullRequest /> Its pull request
    </a>
  );
}

interface Accepted {
  id: string;
  title: string;
  branch: string;
}

export function RevertButton(work: Accepted) {
  return (
    <Button icon={Undo2} onClick={() => openDialog(<RevertDialog {...work} />)}>
      Revert
    </Button>
  );
}

function RevertDialog({ id, title, branch }: Accepted) {
  async function revert(form: Entries) {
    const request = { params: inRun(id), body: { message: form.optional("message") } };
    const { is_new, warnings } = await body(api.POST("/api/v2/runs/{run_id}/revert", request));
    toast(is_new ? `It is reverted on ${branch}.` : `${branch} was without this work already.`);
    for (const warning of warnings ?? []) toast(warning, "bad");
  }
  return (
    <FormDialog
      title="Revert this work?"
      about={`One commit takes “${title}” off ${branch}. The checks run without it first, and nothing changes if they get worse.`}
      submit="Revert"
      progress="Running the checks without the work…"
      isDangerous
      onSubmit={revert}
    >
      <TextArea label="Commit message" name="message" rows={2} placeholder={`Revert "${title}"`} />
    </FormDialog>
  );
}
