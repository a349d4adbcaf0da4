/** Accepting and publishing, for a run and for a plan alike. */
import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api, body, hasCode, inProject, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { canManage } from "../api/rights";
import { ForgeFields, grantFrom } from "../projects/Forge";
import { Button } from "../ui/Button";
import { FormDialog, useClose } from "../ui/dialogs";
import { Checkbox, type Entries, Input, TextArea } from "../ui/Form";
import { firstLine } from "../ui/format";
import { Notice } from "../ui/states";
import { toast } from "../ui/toasts";
import { useAction } from "../ui/useAction";

export interface Landing {
  projectId: string | null;
  squash: boolean;
  /** What would land. Work that has gone on since is refused. */
  summary: string;
  /** What else accepting does, or what speaks against it. */
  consequences?: string[];
  /** For a plan: a squash makes a commit for each of its items. */
  items?: number;
  hasRequest: boolean;
  preview(into?: string): Promise<Schemas["LandingPreview"]>;
  accept(options: Schemas["AcceptOptions"]): Promise<Schemas["Landed"][]>;
  update(into?: string): Promise<unknown>;
  publish(options: Schemas["PullRequestOptions"]): Promise<Schemas["Published"][]>;
}

export function AcceptDialog({ landing }: { landing: Landing }) {
  const close = useClose();
  const [into, setInto] = useState("");
  const [failure, setFailure] = useState<{ needsUpdate: boolean }>();
  const preview = useQuery({
    queryKey: ["landing", useId()],
    queryFn: () => landing.preview(),
    gcTime: 0,
  }).data;
  // It says nothing of a branch that is not checked out.
  const usual = !into.trim() || preview?.into.includes(into.trim()) ? preview : undefined;
  const update = useAction(() => landing.update(into.trim() || undefined).then(close));
  async function needsUpdate(error: unknown, target?: string) {
    if (!hasCode(error, "CONFLICT")) return hasCode(error, "NOT_PROVEN");
    return !!(await landing.preview(target).catch(() => undefined))?.needs_update;
  }
  async function accept(form: Entries) {
    const target = form.optional("into");
    const landed = await landing.accept({ ...commitOptions(form), into: target }).catch(async (error) => {
      setFailure({ needsUpdate: await needsUpdate(error, target) });
      throw error;
    });
    toast(`The work is now in ${[...new Set(landed.map((each) => each.into))].join(", ")}.`);
    for (const warning of landed.flatMap((each) => each.warnings)) toast(warning, "bad");
  }
  return (
    <FormDialog
      title="Accept"
      about={`${landing.summary} If your branch has moved since, the merge is proven first.`}
      submit="Accept"
      progress={usual?.needs_proof ? "Running the checks on the merge…" : "Landing the work…"}
      beside={
        (failure ? failure.needsUpdate : usual?.needs_update) && (
          <Button busy={update.isPending} onClick={() => update.mutate()}>
            Update it with the agent
          </Button>
        )
      }
      onSubmit={accept}
    >
      {landing.consequences?.map((text) => (
        <Notice key={text} tone="plain">
          {text}
        </Notice>
      ))}
      <Input
        label="Into"
        name="into"
        className="mono"
        placeholder={preview?.into.join(", ")}
        hint="Left empty, it is the branch that is checked out."
        value={into}
        onChange={(event) => setInto(event.target.value)}
      />
      {usual && !failure && <Outlook preview={usual} />}
      <CommitFields landing={landing} messages={preview?.messages} />
    </FormDialog>
  );
}

function Outlook({ preview }: { preview: Schemas["LandingPreview"] }) {
  return (
    <>
      {preview.needs_proof && (
        <Notice tone="info">
          {preview.into.join(", ")} has moved, so this takes about as long as the checks do.
        </Notice>
      )}
      {[...(preview.problem ? [preview.problem] : []), ...(preview.warnings ?? [])].map((text) => (
        <Notice key={text} tone="warn">
          {text}
        </Notice>
      ))}
    </>
  );
}

export function PullRequestDialog({ landing }: { landing: Landing }) {
  const project = useProject(landing.projectId);
  const params = inProject(landing.projectId ?? "");
  const grants = useQuery({
    queryKey: ["projects", landing.projectId, "forge"],
    queryFn: () => body(api.GET("/api/v2/projects/{project_id}/forge", { params })),
    enabled: !!project,
  }).data;
  const needsToken = grants?.items.length === 0;
  async function publish(form: Entries) {
    if (needsToken && canManage(project)) {
      await api.PUT("/api/v2/projects/{project_id}/forge", { params, body: grantFrom(form) });
    }
    const published = await landing.publish({ ...commitOptions(form), draft: form.flag("draft") });
    for (const { is_new, url } of published) toast(`${is_new ? "Opened" : "Updated"} ${url}`);
  }
  return (
    <FormDialog
      title="Pull request"
      about="The work is pushed with the project's token, and the receipt is the request's text."
      submit={landing.hasRequest ? "Update" : "Open"}
      onSubmit={publish}
    >
      {needsToken && (
        <Notice tone="warn">
          This project has no token for GitHub or GitLab yet. Its owner can grant one.
        </Notice>
      )}
      {needsToken && canManage(project) && <ForgeFields />}
      <CommitFields landing={landing} />
      {!landing.hasRequest && <Checkbox label="As a draft" name="draft" />}
    </FormDialog>
  );
}

function CommitFields({ landing, messages }: { landing: Landing; messages?: string[] }) {
  const [isSquashed, setSquashed] = useState(landing.squash);
  const [isJoined, setJoined] = useState(false);
  // A message names one commit, so for several items it is asked for only where they are to become one.
  const isSeveral = (landing.items ?? 1) > 1;
  const label = `Squash: one commit for ${isJoined ? "the whole plan" : "each run"}`;
  return (
    <>
      <Checkbox
        label={label}
        name="squash"
        checked={isSquashed}
        onChange={(event) => setSquashed(event.target.checked)}
      />
      {isSquashed && isSeveral && !isJoined && messages && (
        <ol className="card list" aria-label="Commits">
          {messages.map((message) => (
            <li key={message}>{firstLine(message)}</li>
          ))}
        </ol>
      )}
      {isSquashed && isSeveral && (
        <Checkbox
          label="Make one commit of the whole plan instead"
          checked={isJoined}
          onChange={(event) => setJoined(event.target.checked)}
        />
      )}
      {isSquashed && (isJoined || !isSeveral) && (
        <TextArea
          label="Commit message"
          name="message"
          rows={5}
          required={isJoined}
          placeholder={isJoined ? undefined : (messages?.join("\n") ?? "The agent's own, or the goal")}
        />
      )}
      {isSquashed && <Checkbox label="Skip the commit-msg hook" name="no_verify" />}
    </>
  );
}

const commitOptions = (form: Entries) => ({
  squash: form.flag("squash"),
  message: form.optional("message"),
  no_verify: form.flag("no_verify"),
});
